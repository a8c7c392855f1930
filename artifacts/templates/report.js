// Lights up what the model attended to for the word that is under the pointer, has the focus, or was tapped.
// All text is set through textContent, never as markup.
for (const example of document.querySelectorAll(".example")) {
  const words = [...example.querySelectorAll("button.word")];
  const nodes = example.querySelectorAll("[data-node]");
  const boxes = example.querySelectorAll(".box");
  const readout = example.querySelector(".readout");
  const hint = readout?.textContent;
  let pinned = null;

  const light = (looks) => {
    example.classList.toggle("looking", looks !== null);
    for (const node of nodes) node.style.setProperty("--light", looks?.[node.dataset.node] ?? 0);
    // The strongest nodes come first. Their regions are painted last, so that where regions overlap the
    // brightest one counts, and only the leading few get a box and a name.
    const regions = Object.keys(looks ?? {}).filter((name) => name.startsWith("r"));
    for (const name of [...regions].reverse()) {
      const rect = example.querySelector(`mask [data-node="${name}"]`);
      rect?.parentNode.append(rect);
    }
    const leading = regions.slice(0, 3).filter((name) => looks[name] >= 0.25);
    for (const box of boxes) box.classList.toggle("leading", leading.includes(box.dataset.node));
  };

  const show = (word) => {
    light(word ? JSON.parse(word.dataset.looks) : null);
    for (const other of words) other.classList.toggle("chosen", other === word);
    if (!readout) return;
    readout.textContent = word ? "" : hint;
    for (const [heading, text] of word ? JSON.parse(word.dataset.readout) : []) {
      const part = readout.appendChild(document.createElement("span"));
      part.appendChild(document.createElement("b")).textContent = heading;
      part.append(` ${text} `);
    }
  };

  // A caption is one stop for Tab, however long it is, and the arrow keys move inside it.
  const pin = (word) => {
    show((pinned = word));
    if (word) for (const other of words) other.tabIndex = other === word ? 0 : -1;
  };

  words.forEach((word, index) => {
    word.tabIndex = index ? -1 : 0;
    word.addEventListener("pointerenter", () => show(word));
    word.addEventListener("pointerleave", () => show(pinned));
    word.addEventListener("focus", () => pin(word));
    word.addEventListener("click", () => pin(word));
    word.addEventListener("blur", () => pin(null));
    word.addEventListener("keydown", (event) => {
      if (event.key === "Escape") pin(null);
      const target = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: words.length - 1 }[event.key];
      if (target === undefined || event.altKey || event.metaKey) return;
      event.preventDefault();
      words[target]?.focus();
    });
  });

  for (const node of example.querySelectorAll("[data-shows]")) {
    const itself = () => light(Object.fromEntries(node.dataset.shows.split(" ").map((name) => [name, 1])));
    node.addEventListener("pointerenter", itself);
    node.addEventListener("pointerleave", () => show(pinned));
  }

  // Safari gives a tapped button no focus, and so no blur.
  example.addEventListener("click", (event) => {
    if (event.target.closest("button.word")) return;
    pin(null);
    event.target.closest("[data-shows]")?.dispatchEvent(new Event("pointerenter"));
  });
}
