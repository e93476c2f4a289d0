// What Bokeh's widgets lack: the page's styles, names for assistive technology, labels that tick, a focus that lasts.
// Each widget draws itself in a shadow tree of its own, at any time, so every tree is watched and mended as it changes.
const sheet = new CSSStyleSheet();
sheet.replaceSync(document.getElementById("page-styles").textContent);

const CONTROLS = "a[href], button, input, select, summary, textarea, [tabindex]";
const MARGIN = 4;

const MENDS = {
  "[role=slider]": (handle, tree) => {
    handle.ariaLabel = tree.querySelector(".bk-slider-title").firstChild?.textContent.replace(/: $/, "");
  },
  "input[type=checkbox] + .bk-label": (label) => {
    const box = label.previousElementSibling;
    box.ariaLabel = label.textContent;
    label.onclick = () => (box.focus(), box.click());
  },
  ".bk-spin-btn": (button, tree) => {
    const way = button.matches(".bk-spin-btn-up") ? "Raise" : "Lower";
    button.ariaLabel = `${way} ${tree.querySelector("label").textContent}`;
  },
  ":host(.bk-RadioButtonGroup) button, :host(.bk-Toggle) button": (button) => {
    button.ariaPressed = button.matches(".bk-active");
  },
  ".bk-OnOffButton, .bk-ClickButton": (tool) => {
    Object.assign(tool, { role: "button", ariaLabel: tool.title });
    if (tool.matches(".bk-OnOffButton")) tool.ariaPressed = tool.matches(".bk-active");
  },
  ".bk-tool-overflow": (more) => Object.assign(more, { role: "button", ariaLabel: "More tools" }),
  ".bk-Figure": (figure) => Object.assign(figure, { role: "group", ariaLabel: figure.ariaLabel ?? "Chart" }),
  ".bk-events": (layer, tree) => {
    const figure = tree.host.getRootNode().host;
    if (figure?.matches(".picture")) Object.assign(layer, { role: "application", ariaLabel: "Points: read by arrow keys" });
    else layer.removeAttribute("tabindex");
  },
  ":host(:not([role=status])) p.bad": (problem) => (problem.role = "alert"),
  ".bk-Tooltip": keepOnScreen,
};

function keepOnScreen(box) {
  const { left, top, width, height } = box.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  box.style.left = `${Math.max(MARGIN, Math.min(left, clientWidth - width - MARGIN))}px`;
  box.style.top = `${Math.max(MARGIN, Math.min(top, clientHeight - height - MARGIN))}px`;
}

// A widget whose text changes is drawn afresh, so the focus is remembered by its place in the widget.
let focused = null;
addEventListener("pointerdown", () => (focused = null), true);

function rememberFocus(event) {
  const control = event.composedPath()[0];
  const tree = control.getRootNode();
  focused = { tree, place: [...tree.querySelectorAll(CONTROLS)].indexOf(control) };
}

function restoreFocus() {
  if (focused && document.hasFocus() && document.activeElement === document.body) {
    focused.tree.querySelectorAll(CONTROLS)[focused.place]?.focus({ preventScroll: true });
  }
}

const watched = new WeakSet();
const observer = new MutationObserver((changes) => {
  new Set(changes.map(({ target }) => target.getRootNode())).forEach(mend);
  restoreFocus();
});

function watch(tree) {
  watched.add(tree);
  tree.adoptedStyleSheets = [sheet];
  tree.addEventListener("focusin", rememberFocus);
  observer.observe(tree, { childList: true, subtree: true, attributeFilter: ["class"] });
  mend(tree);
}

function mend(tree) {
  for (const { shadowRoot } of tree.querySelectorAll("*")) {
    if (shadowRoot && !watched.has(shadowRoot)) watch(shadowRoot);
  }
  for (const [selector, apply] of Object.entries(MENDS)) {
    for (const element of tree.querySelectorAll(selector)) apply(element, tree);
  }
}

watch(document);
