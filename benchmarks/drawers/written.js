// Finds each line of text that a page shows, in HTML, in SVG or on a canvas, with the corners of its ink.
(() => {
  const drawn = new Map();
  const pen = CanvasRenderingContext2D.prototype;
  const { fillText, clearRect } = pen;
  const corners = (matrix, left, top, right, bottom) =>
    [[left, top], [right, top], [right, bottom], [left, bottom]].map(([x, y]) => {
      const point = new DOMPoint(x, y).matrixTransform(matrix);
      return [point.x, point.y];
    });

  pen.clearRect = function (...area) {
    drawn.delete(this.canvas);
    clearRect.apply(this, area);
  };
  pen.fillText = function (text, x, y, ...rest) {
    const ink = this.measureText(text);
    const box = [x - ink.actualBoundingBoxLeft - 1, y - ink.actualBoundingBoxAscent,
                 x + ink.actualBoundingBoxRight + 1, y + ink.actualBoundingBoxDescent];
    const line = { text: String(text), corners: corners(this.getTransform(), ...box) };
    if (!drawn.has(this.canvas)) drawn.set(this.canvas, new Map());
    drawn.get(this.canvas).set(JSON.stringify(line), line);
    fillText.call(this, text, x, y, ...rest);
  };

  function* onCanvases() {
    for (const [canvas, lines] of drawn) {
      if (!canvas.isConnected) continue;
      const { left, top, width } = canvas.getBoundingClientRect(), scale = width / canvas.width;
      for (const { text, corners } of lines.values())
        yield { text, corners: corners.map(([x, y]) => [left + x * scale, top + y * scale]) };
    }
  }

  function* inSvg() {
    for (const text of document.querySelectorAll("#chart text")) {
      if (!text.checkVisibility({ opacityProperty: true, visibilityProperty: true })) continue;
      const lines = text.querySelectorAll("tspan[x]");
      for (const line of lines.length ? lines : [text]) {
        const { x, y, width, height } = line.getBBox(), leading = height / 6;
        const box = [x, y + leading, x + width, y + height - leading];
        if (width) yield { text: line.textContent.trim(), corners: corners(text.getScreenCTM(), ...box) };
      }
    }
  }

  function* inHtml(node) {
    if (node.nodeType === Node.TEXT_NODE) {
      const range = new Range();
      range.selectNodeContents(node);
      const { left, top, right, bottom, width, height } = range.getBoundingClientRect();
      const box = [left, top + height / 6, right, bottom - height / 6];
      if (width) yield { text: node.data.trim(), corners: corners(new DOMMatrix(), ...box) };
    } else if (!(node instanceof SVGElement)) {
      for (const child of (node.shadowRoot ?? node).childNodes) yield* inHtml(child);
    }
  }

  window.written = () => [...onCanvases(), ...inSvg(), ...inHtml(chart)].filter((line) => line.text.trim());
})();
