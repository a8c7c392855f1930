const RAMPS = [["#f6efa6", "#d88273", "#bf444c"], ["#e0ecf8", "#5070dd"], ["#313695", "#ffffbf", "#a50026"]];
const POSITIONS = { within: "inside", above: "top", left: "left", right: "right" };

function draw(figure) {
  const view = echarts.init(chart, [null, "v5", null, "v5", "dark"][figure.look % 5]);
  view.setOption({});
  const size = figure.font_size, font = { fontFamily: figure.font, fontSize: size };
  const text = (text, scale, fontWeight) =>
    ({ text, padding: 0, textStyle: { ...font, fontSize: scale * size, fontWeight } });
  const left = figure.look % 3 ? "center" : 12;
  const option = {
    animation: false, textStyle: font, grid: [], xAxis: [], yAxis: [], series: [], legend: [], visualMap: [],
    title: [
      { ...text(figure.title, 1.35, "bold"), left, top: 10 },
      { ...text(figure.subtitle, 1, "normal"), left, top: 10 + 1.8 * size },
      { ...text(figure.source, 0.9, "normal"), left: 12, top: figure.height - 1.4 * size },
    ],
  };
  const palette = view.getOption().color;
  figure.panels.forEach((panel, number) => {
    const place = figure.places[number], [left, top, right, bottom] = place.plot;
    const box = { left, top, width: right - left, height: bottom - top };
    const title = { left: (left + right) / 2, top: place.title_foot - 1.2 * size, textAlign: "center" };
    option.title.push({ ...text(panel.title, 1.1, "bold"), ...title });
    option.grid.push({ ...box, outerBoundsMode: "none" });
    const [x, y] = axes(panel, place, font);
    option.xAxis.push({ ...x, gridIndex: number });
    option.yAxis.push({ ...y, gridIndex: number });
    if (place.key) option.legend.push({ ...legend(figure, panel, place), textStyle: font });
    if (panel.chart_type === "heat_map") {
      const values = panel.series.flatMap((each) => each.values);
      option.visualMap.push({
        min: Math.min(...values), max: Math.max(...values), calculable: true,
        precision: values.every(Number.isInteger) ? 0 : 1,
        left: right + 8, top, itemHeight: box.height - 30, textStyle: font, align: "left",
        seriesIndex: option.series.length, inRange: { color: RAMPS[figure.look % 3] },
      });
    }
    for (const series of marks(panel, number, box, palette, font))
      option.series.push({ xAxisIndex: number, yAxisIndex: number, ...series });
  });
  view.setOption(option);
}

function legend(figure, panel, { key, plot }) {
  const data = panel.chart_type === "pie" ? panel.labels : panel.series.map((each) => each.name);
  const centred = Math.abs(key.x - figure.width / 2) < 1 ? "center" : plot[0];
  const across = { left: { left: key.x }, right: { right: figure.width - key.x }, center: { left: centred } };
  const down = key.down === "top" ? { top: key.y } : { bottom: figure.height - key.y };
  const edges = { left: "auto", top: "auto", bottom: "auto", ...across[key.across], ...down };
  return { data, orient: key.in_a_row ? "horizontal" : "vertical", align: "left", itemGap: 6, ...edges };
}

function axes(panel, place, font) {
  const kind = panel.chart_type, named = (name) => ({ name, nameLocation: "middle", show: kind !== "pie" });
  const type = panel.axis === "dates" ? "time" : "value";
  const along = { ...named(panel.category_name), type, scale: true, axisLabel: { ...font } };
  if (panel.axis === "labels") {
    const spare = panel.reach ? Math.round(panel.reach[1] - panel.labels.length + 1) : 0;
    const data = [...panel.labels, ...Array(Math.max(spare, 0)).fill("")];
    Object.assign(along, { type: "category", data, inverse: panel.level, boundaryGap: kind !== "area" });
    Object.assign(along.axisLabel, { interval: (n) => panel.ticks.includes(n), rotate: panel.angle });
  }
  if (kind === "histogram") {
    const { x } = panel.series[0], edge = (at) => +at.toFixed(6);
    Object.assign(along, { min: edge(x[0] - panel.thickness / 2), max: edge(x.at(-1) + panel.thickness / 2) });
    Object.assign(along, { interval: panel.thickness * Math.ceil(x.length / 8), containShape: false });
    along.axisLabel.showMaxLabel = false;
  }
  let values = { ...named(panel.value_name), type: panel.log ? "log" : "value", scale: kind === "scatter" };
  values.show &&= panel.value_axis;
  values.axisLabel = { ...font, formatter: `{value}${panel.suffix}`, hideOverlap: true };
  if (panel.limits) {
    [values.min, values.max] = panel.limits;
    Object.assign(values.axisLabel, { showMaxLabel: false, showMinLabel: values.min === 0 });
  }
  const rows = panel.series.map((each) => each.name);
  if (kind === "heat_map") values = { type: "category", data: rows, inverse: true, axisLabel: { ...font } };
  const [x, y] = panel.level ? [values, along] : [along, values];
  if (y.type === "category") y.axisLine = { onZero: false };
  if (!place.labelled) Object.assign(y, { name: "", axisLabel: { show: false } });
  return [{ ...x, nameGap: place.lower_labels + 3 }, { ...y, nameGap: place.left_labels }];
}

function marks(panel, number, box, palette, font) {
  const kind = panel.chart_type, rows = panel.series.map((each) => each.values);
  const turned = (x, y) => (panel.level ? [y, x] : [x, y]);
  if (kind === "pie") {
    const data = panel.labels.map((name, n) => ({ name, value: rows[0][n], itemStyle: { color: palette[n] } }));
    const label = { ...font, formatter: panel.legend ? "{c}%" : "{b}: {c}%", overflow: "none" };
    return [{ type: "pie", ...box, radius: [`${72 * panel.hole}%`, "72%"], data, label }];
  }
  if (kind === "heat_map") {
    const data = rows.flatMap((row, y) => row.map((value, x) => [x, y, value]));
    return [{ type: "heatmap", data, label: { ...font, show: panel.notes.length > 0 } }];
  }
  if (kind === "box") return [
    { type: "boxplot", color: palette[0], data: rows[0].map((_, n) => rows.map((row) => row[n])) },
    { type: "scatter", color: palette[0], data: panel.outliers.map((at) => turned(...at)) },
  ];
  // ECharts stacks outwards from zero in the order of the series, hence the sorting.
  return panel.series.flatMap((each, n) => {
    const bars = kind.endsWith("bar") || kind === "histogram";
    const data = each.values.map((value, at) => {
      const x = { dates: panel.labels[at], numbers: each.x[at], labels: Math.round(each.x[at]) }[panel.axis];
      const note = panel.notes.find((note) => note.series === n && note.x === each.x[at]);
      const label = note && { ...font, show: true, position: POSITIONS[note.side], formatter: note.text };
      return { value: turned(x, each.low[at] < 0 ? -value : value), label };
    });
    const series = { name: each.name, color: palette[n], data,
                     type: bars ? "bar" : kind === "scatter" ? kind : "line" };
    if (["stacked", "diverging"].includes(panel.arrangement)) series.stack = `${number}`;
    series.fromZero = Math.abs(each.low[0] + each.high[0]);
    if (kind === "area") series.areaStyle = {};
    if (kind === "histogram") series.barCategoryGap = "2%";
    if (panel.arrangement === "grouped")
      Object.assign(series, { barGap: 0, barWidth: `${100 * panel.thickness}%` });
    if (kind === "line" || kind === "area") series.symbolSize = 0;
    if (panel.hatched)
      series.itemStyle = { decal: { dashArrayX: [1, 0], dashArrayY: [2, 5], rotation: n + 0.8, color: "#0008" } };
    return [{ ...series, showAllSymbol: true }, ...(each.spread.length ? [spread(each, bars, palette[n])] : [])];
  }).sort((one, other) => (panel.arrangement === "diverging" ? one.fromZero - other.fromZero : 0));
}

function spread({ x, values, spread }, bars, colour) {
  const renderItem = (_, api) => {
    const step = api.size([1, 0])[0];
    const edge = (sign) => x.map((at, n) => {
      const [left, top] = api.coord([Math.round(at), values[n] + sign * spread[n]]);
      return [left + step * (at - Math.round(at)), top];
    });
    const [upper, lower] = [edge(1), edge(-1)];
    const points = [...upper, ...lower.toReversed()];
    if (!bars) return { type: "polygon", shape: { points }, style: { fill: colour, opacity: 0.2 } };
    const cap = ([at, top]) => [[at, top], [at - 4, top], [at + 4, top], [at, top]];
    const style = { stroke: "#777", fill: null, lineWidth: 1.5 };
    const bar = (top, n) => ({ type: "polyline", shape: { points: [...cap(top), ...cap(lower[n])] }, style });
    return { type: "group", children: upper.map(bar) };
  };
  const highest = Math.max(...values.map((value, n) => value + spread[n]));
  return { type: "custom", renderItem, z: 5, data: [[0, highest]] };
}
