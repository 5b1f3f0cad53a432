// The tools. Each has a hint for each click that it needs, and if `openEnded` it takes more until Enter.
// It then asks its `questions`. `pinned` gives the answer to offer from the mark of a pin that is clicked.
const tool = (label, key, icon, hints, more) => Object.freeze({ label, key, icon, hints, ...more });

export const TOOLS = [
  tool("Select", "v", "near_me", ["Click a crack to select it. Drag to move, scroll to zoom."]),
  tool("Reject", "x", "block", ["Click what is no crack."]),
  tool("Part", "p", "auto_fix_normal", ["Click one end of the part of a crack to reject.", "Click its other end."]),
  tool("Add", "a", "gesture", ["Click one end of a missed crack.", "Click along it to its other end."], {
    openEnded: true, previews: true,
  }),
  tool("Join", "j", "link", ["Click a crack.", "Click the crack to join it to."]),
  tool("Split", "s", "content_cut", ["Click where a crack is to be split."]),
  tool("Exclude", "e", "hide_image", Array(3).fill("Click round a region that is not part of the surface."), {
    openEnded: true,
  }),
  tool("Gauge", "g", "speed", ["Click where you read the gauge, or on a reading to replace it."], {
    questions: ["Reading in mm, such as 0.25 or <0.1"], pinned: (mark) => mark.replace(" mm", ""),
  }),
  tool("Note", "t", "chat_bubble_outline", ["Click a crack or a place to write a note, or a note to edit it."], {
    questions: ["Note for the report"], pinned: (mark) => mark,
  }),
  tool("Scale", "c", "straighten", ["Click one end of a distance that you know.", "Click its other end."], {
    questions: ["Distance in mm"],
  }),
  tool(
    "Corners", "k", "crop_free",
    ["top left", "top right", "bottom right", "bottom left"].map((corner) => `Click a rectangle's ${corner} corner.`),
    { questions: ["Width in mm", "Height in mm"] },
  ),
  tool("Match", "l", "join_inner", ["Click a spot that another photo shows too.", "Click one or more others, far from it."], {
    openEnded: true,
  }),
  tool("Apart", "d", "link_off", ["Click a photo that does not belong on its map."]),
];
