// What the playground needs from the browser. It runs once, when the page is ready.
const TAP_PIXELS = 5;

export default ({figure, picker, gestures, parcel, limit}, _, __, {index}) => {
  reportGestures(index.get_one(figure), gestures);
  sendUploads(index.get_one(picker), parcel, limit);
  keepAddress(figure.toolbar);
};

// Bokeh's own gestures drop a quick second click, a slow click, and a drag that starts with a pause.
function reportGestures(view, gestures) {
  let down = null, dragging = false, count = 0;
  function send(kind, event) {
    const box = view.canvas_view.el.getBoundingClientRect(), {x_scale, y_scale} = view.frame;
    const x = x_scale.invert(event.clientX - box.left), y = y_scale.invert(event.clientY - box.top);
    gestures.data = {kind: [kind], x: [x], y: [y], count: [++count]};
  }
  view.el.addEventListener("pointerdown", (event) => {
    if (event.isPrimary && event.button === 0) [down, dragging] = [event, false];
  });
  view.el.addEventListener("pointermove", (event) => {
    if (event.pointerId !== down?.pointerId) return;
    if (!dragging && Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > TAP_PIXELS) {
      dragging = true;
      send("grab", down);
    }
    if (dragging) send("drag", event);
  });
  view.el.addEventListener("pointerup", (event) => {
    if (event.pointerId !== down?.pointerId) return;
    if (!dragging) send("tap", down);
    down = null;
  });
  view.el.addEventListener("pointercancel", () => (down = null));
}

// The size is checked here, since a message that is far too large would cost the page its connection.
function sendUploads(view, parcel, limit) {
  const picker = view.model;
  let count = 0;
  picker.properties.filename.change.connect(() => {
    if (!picker.filename) return;
    parcel.data = {name: [picker.filename], content: [picker.value.length > limit ? null : picker.value], count: [++count]};
    picker.setv({filename: "", value: ""}); // or else choosing the same file again would be no change
    view.input_el.value = "";
  });
}

// The token moves from the address to this origin's storage, where refusal.html finds it.
function keepAddress(carrier) {
  const token = new URLSearchParams(location.search).get("token");
  let start = "?";
  try {
    localStorage.setItem("demarcate.token", token);
  } catch {
    start = `?token=${token}&`; // the browser keeps nothing, and a reload must still work
  }
  const write = () => history.replaceState(null, "", start + carrier.tags[0]);
  let pending; // browsers refuse an address that changes too often
  carrier.properties.tags.change.connect(() => {
    clearTimeout(pending);
    pending = setTimeout(write, 100);
  });
  write();
}
