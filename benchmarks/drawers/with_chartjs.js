// The library's seven colours, and one more for an eighth slice.
const PALETTE = ["#36a2eb", "#ff6384", "#4bc0c0", "#ff9f40", "#9966ff", "#ffcd56", "#c9cbcf", "#2e7d32"];

function draw(order) {
  const { type, title, value_name, category_name } = order.chart, design = order.design;
  const pie = type === "pie", lines = type.endsWith("line"), level = type === "horizontal_bar";
  const colours = order.palette_places.map((place) => PALETTE[place]);
  const alpha = pie || order.look % 3 === 0 ? "" : "80";
  chart.style.background = design.dark ? "#1b1b1f" : "white";
  Chart.defaults.color = design.dark ? "#ccc" : "#666";
  Chart.defaults.borderColor = design.dark ? "#ffffff22" : "#0000001a";

  const datasets = order.rows.map((data, row) => ({
    label: order.names[row] || value_name || "Value",
    data,
    backgroundColor: lines ? colours[row] + alpha : colours.map((colour) => colour + alpha),
    ...(pie ? {} : { borderColor: lines ? colours[row] : colours }),
    ...(lines ? { pointRadius: type === "line" ? 0 : 4, showLine: type === "line" || design.joined } : {}),
    ...(lines || pie ? {} : { borderWidth: order.look % 2 }),
    tension: order.look % 4 === 0 ? 0.3 : 0,
  }));
  const named = (text) => ({ display: Boolean(text), text });
  const places = { title: named(category_name), offset: !lines || design.printed !== "none", ticks: { autoSkip: order.stepped } };
  const values = { title: named(value_name), display: design.value_axis, beginAtZero: design.from_zero };
  if (design.printed !== "none") values.grace = "12%";
  const outside = !pie && (lines || design.printed === "outside");
  const datalabels = {
    display: design.printed !== "none",
    formatter: (_, at) => order.written[at.datasetIndex][at.dataIndex],
    anchor: outside ? "end" : "center",
    align: outside ? (lines ? "top" : "end") : "center",
    color: outside || design.dark && alpha ? Chart.defaults.color : "#222",
  };
  const position = ["left", "right", "bottom"].includes(design.key) ? design.key : "top";
  const legend = { display: pie || order.several || order.look % 2 === 0, position };
  new Chart(chart.appendChild(document.createElement("canvas")), {
    type: pie ? (design.hole ? "doughnut" : "pie") : lines ? "line" : "bar",
    data: { labels: order.places, datasets },
    plugins: [ChartDataLabels],
    options: {
      animation: false,
      maintainAspectRatio: false,
      layout: { padding: 8 },
      indexAxis: level ? "y" : "x",
      scales: pie ? {} : level ? { x: values, y: places } : { x: places, y: values },
      plugins: { title: named(title), subtitle: named(order.subtitle), legend, datalabels },
    },
  });
}
