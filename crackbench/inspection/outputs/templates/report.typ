// Lays out report.html on A4, as report.css does on a screen. It adds only the pages' numbers.
#let (ink, soft, rule, wash) = ("#1f2430", "#565e6c", "#dde1e7", "#f4f6f9").map(rgb)
#let small = text.with(7.3pt, soft, weight: "regular")

#let elements(node) = node.children.filter(child => type(child) == dictionary)
#let plain(node) = if type(node) == str { node } else { node.children.map(plain).sum(default: "") }
#let colour(node) = rgb(node.attrs.style.split().last())
#let target(node) = if node.tag == "a" { label(node.attrs.href.slice(1)) } else {
  elements(node).map(target).find(each => each != none)
}
#let picture(node, width, height) = context {
  let size = measure(image(node.attrs.src))
  image(node.attrs.src, width: calc.min(width, height * (size.width / size.height)), alt: node.attrs.alt)
}

// A row that links to a sheet gets that sheet's page.
#let table-of(node, convert) = {
  let (head, body) = elements(node)
  let (headings, rows) = (elements(elements(head).first()).map(plain), elements(body))
  let (targets, many) = (rows.map(target), node.attrs.class == "many")
  let paged = targets.any(each => each != none)
  let numbers = ("Width", "Limit", "Photos", "Cracks", "Interval", "Mean width", "Length", "Direction", "all", "Reviewed", "Page")
  let is-number(name) = name in numbers or name.contains(regex("\d"))
  let is-remark(y) = y < rows.len() and "class" in rows.at(y).attrs
  if paged { headings.push("Page") }
  let width-of(x, name) = {
    if name == "Reason" { 2fr }
    else if headings.first() == "Crack" { if x == 0 or name == "Verdict" { auto } else { 1fr } }
    else if x == 0 { 1fr }
    else if many { 10.7mm } else { auto }
  }
  set text(if many { 5.6pt } else { 7.5pt })
  table(
    columns: headings.enumerate().map(pair => width-of(..pair)),
    align: headings.map(name => if is-number(name) { right } else { left }),
    inset: (x: if many { 1pt } else { 4pt }, y: 3.2pt),
    stroke: (_, y) => (bottom: if y == 0 { 0.5pt + soft } else if not is-remark(y) { 0.5pt + rule }),
    table.header(..headings.map(name => text(0.9em, soft, weight: "bold", name))),
    ..rows.zip(targets).map(((row, sheet)) => {
      let span(cell) = int(cell.attrs.at("colspan", default: 1))
      elements(row).map(cell => table.cell(colspan: span(cell), breakable: plain(cell).len() > 500, convert(cell)))
      if paged { (if sheet != none { link(sheet, context str(locate(sheet).page())) },) }
    }).flatten(),
  )
}

#let convert(node) = {
  if type(node) == str {
    let words = node.replace(regex("[ \n]+"), " ")
    // Spaces at the ends are Typst's own, which vanish between blocks.
    if words.starts-with(" ") { [ ] }
    if words != " " { words.trim(" ") }
    if words.ends-with(" ") { [ ] }
    return
  }
  let kind = node.attrs.at("class", default: node.tag)
  if node.tag == "table" { return table-of(node, convert) }
  let parts = node.children.map(convert)
  let body = parts.sum(default: [])
  let cells = node.children.zip(parts).filter(((child, _)) => type(child) != str).map(array.last)
  if kind == "h1" { text(19pt, strong(body)) }
  else if kind == "h2" { heading(body) }
  else if kind == "p" { block(body) }
  else if kind == "b" { strong(body) }
  else if kind == "small" { if plain(node) != "" { block(spacing: 0.7em, small(body)) } }
  else if kind == "a" { link(target(node), body) }
  else if kind == "i" { box(square(size: 0.75em, fill: colour(node))) + h(0.4em) }
  else if kind == "span" { box(inset: (x: 0.4em), small(body)) }
  else if kind == "verdict" {
    let name = text(0.88em, white, weight: "bold", plain(node).replace(" ", "\u{a0}"))
    box(fill: colour(node), radius: 2pt, inset: (x: 3pt), outset: (y: 1.9pt), name)
  }
  else if kind == "logo" { picture(node, 50mm, 16mm) }
  else if kind == "photo" { picture(node, 176mm, 95mm) }
  else if kind == "close-up" { block(below: 5pt, layout(room => picture(node, room.width, 0.75 * room.width))) }
  else if kind == "firm" { block(width: if plain(node).len() > 30 { 55mm } else { auto }, body) }
  else if kind == "header" {
    grid(
      columns: (1fr, auto), column-gutter: 2em, align: (left + bottom, right + bottom),
      inset: (bottom: 9pt), ..cells, grid.hline(stroke: 1.5pt + ink),
    )
  }
  else if kind == "facts" { grid(columns: cells.len(), column-gutter: 2.5em, ..cells) }
  else if kind == "tiles" {
    show strong: set text(13pt)
    grid(columns: (1fr,) * 4, gutter: 5pt, fill: wash, inset: 6pt, ..cells)
  }
  else if kind == "terms" {
    block(breakable: false, grid(columns: (auto, 1fr), column-gutter: 1em, row-gutter: 0.9em, ..cells))
  }
  else if kind == "sign" {
    block(breakable: false, grid(
      columns: (auto, 2fr, auto, 2fr, auto, 1fr), column-gutter: 0.7em, align: bottom,
      inset: (top: 16pt, bottom: 3pt), stroke: (x, _) => if calc.odd(x) { (bottom: 0.5pt + soft) },
      ..cells,
    ))
  }
  else if kind == "pair" { block(breakable: false, text(7pt, grid(columns: (55mm,) * 2, gutter: 5pt, ..cells))) }
  else if kind == "title" { block(width: 100%, stroke: (top: 1.2pt + ink), inset: (top: 7pt), body) }
  else if kind == "whole" { block(width: 100%, align(center, body)) }
  else if kind == "notes" {
    block(fill: rgb("#fff6e0"), inset: 6pt, width: 100%, { set block(spacing: 0.7em); text(7.8pt, body) })
  }
  else if kind == "close-ups" {
    // They are as large as the rest of the page allows. If none fit, they need another in any case.
    block(spacing: 0pt)[#metadata(none)<table-end>]
    if cells != () { context {
      let room = 274mm - query(selector(<table-end>).before(here())).last().location().position().y
      let fits(across) = calc.ceil(cells.len() / across) * (132mm / across + 7mm) < room
      let across = (3, 4, 5).filter(fits).at(0, default: if cells.len() > 12 { 4 } else { 3 })
      text(7pt, grid(columns: (1fr,) * across, gutter: 5pt, ..cells.map(grid.cell.with(breakable: false))))
    } }
  }
  else if kind == "section" {
    pagebreak()
    [#metadata(none)#label(node.attrs.id)#metadata(node.attrs.title)<sheet>#body]
  }
  else { body }
}

#let (head, body) = elements(xml("report.xml").find(node => type(node) == dictionary and node.tag == "html"))
#let title = plain(elements(head).find(node => node.tag == "title"))
#let firm = plain(elements(elements(body).first()).last())

#let running-head = context if here().page() > 1 {
  // The head comes before a sheet that begins on its page.
  let next = query(selector(<sheet>).after(here())).at(0, default: none)
  let last = query(selector(<sheet>).before(here())).at(-1, default: (value: "Summary"))
  let sheet = if next != none and next.location().page() == here().page() { next } else { last }
  small(grid(
    columns: (1fr, 1fr), column-gutter: 2em, align: (left + bottom, right + bottom), title, sheet.value,
  ))
}

#set document(title: title, author: firm)
#set text(font: "DejaVu Sans", size: 8.3pt, fill: ink, lang: "en", hyphenate: false)
#set par(spacing: 0.9em, leading: 0.55em)
#set block(spacing: 1em)
#set page(
  paper: "a4", margin: (x: 17mm, top: 22mm, bottom: 18mm), header: running-head,
  footer: context small[#firm #h(1fr) Page #here().page() of #counter(page).final().first()],
)
#show heading: set text(11pt)
#show heading: set block(above: 1.5em, below: 0.7em)
#show regex("[\d.,]+ (mm|px|m)\b"): box
// A very long name may break after _ or /, or else after 20 letters. Its suffix stays whole.
#show regex("[!-~\p{Latin}\p{Greek}\p{Cyrillic}]{30,}"): it => {
  it.text.matches(regex("[^_/.]{1,20}[_/]?|\.[^_/.]{0,20}|.")).map(part => box(part.text)).join()
}

#elements(body).map(convert).join()
