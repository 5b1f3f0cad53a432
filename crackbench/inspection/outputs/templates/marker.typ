#let (side_mm, white: cells) = json("marker.json")
#let cell = side_mm * 1mm / cells.len()
#set page(width: 210mm, height: 279mm, margin: 0mm)
#set text(font: "DejaVu Sans", size: 10pt)

// One shape, or a viewer shows hairlines between the cells.
#place(dx: (210 - side_mm) * 0.5mm, dy: 30mm, curve(fill: black, ..{
  for (y, row) in cells.enumerate() {
    for (x, is-white) in row.enumerate() {
      if not is-white {
        let corner(right, down) = ((x + right) * cell, (y + down) * cell)
        let others = (corner(1, 0), corner(1, 1), corner(0, 1))
        (curve.move(corner(0, 0)), ..others.map(curve.line), curve.close(mode: "straight"))
      }
    }
  }
}))
#for tick in range(101) {
  let length = if calc.rem(tick, 10) == 0 { 6mm } else { 3mm }
  place(dx: (55 + tick) * 1mm, dy: 222mm, line(angle: 90deg, length: length, stroke: 0.4pt))
}
#place(top + center, dy: 235mm)[
  Print at 100%. The ruler must be 100 mm long, and the square #side_mm mm.

  Keep a white border, and fix it flat on the surface, beside the crack.

  crackbench measure PHOTOS #"--marker-mm" #side_mm
]
