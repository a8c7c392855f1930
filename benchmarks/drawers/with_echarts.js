function draw(order) {
  const { type, title, value_name, category_name } = order.chart, design = order.design;
  const pie = type === "pie", lines = type.endsWith("line"), level = type === "horizontal_bar";
  const prints = design.printed !== "none", theme = design.dark ? "dark" : order.look % 2 ? "v5" : null;
  const view = echarts.init(chart, theme);
  view.setOption({});
  const palette = view.getOption().color;
  const option = { animation: false, title: { text: title, subtext: order.subtitle } };

  const direct = ["rim", "leaders", "slices", "ends", "axis"].includes(design.key);
  const side = ["left", "right"].includes(design.key) ? design.key : null;
  if (!direct) option.legend = side ? { orient: "vertical", [side]: 10, top: "middle" } : { top: "bottom" };

  if (pie) {
    const within = design.key === "slices" || (!direct && design.printed === "middle");
    const parts = (at) => [...(direct ? [at.name] : []), ...(prints ? [order.written[0][at.dataIndex]] : [])];
    option.series = {
      type: "pie",
      radius: [`${design.hole * 60}%`, "60%"],
      data: order.places.map((name, place) => ({ name, value: order.rows[0][place] })),
      label: {
        show: direct || prints,
        position: within ? "inside" : "outside",
        formatter: (at) => parts(at).join(within ? "\n" : ": "),
      },
    };
    return view.setOption(option);
  }

  const places = { type: "category", data: order.places, name: category_name, inverse: level };
  places.axisLabel = order.stepped ? {} : { interval: 0, rotate: order.angle };
  if (order.look % 3 && !level) Object.assign(places, { nameLocation: "middle", nameGap: 30 });
  if (lines && !prints && order.look % 5 < 2) places.boundaryGap = false;
  const values = { type: "value", name: value_name, show: design.value_axis, scale: !design.from_zero && lines };
  if (order.low && !lines) values.min = order.low;
  if (order.percent) values.axisLabel = { formatter: "{value}%" };
  if (level) Object.assign(values, { nameLocation: "middle", nameGap: 30 });
  Object.assign(option, level ? { xAxis: values, yAxis: places } : { xAxis: places, yAxis: values });
  option.grid = { top: order.subtitle ? 95 : 75, bottom: direct || side ? 45 : 80 };
  if (side || design.key === "ends") option.grid[side ?? "right"] = side === "left" ? 230 : 170;

  const outside = lines || design.printed === "outside";
  option.series = order.rows.map((row, series) => ({
    type: lines ? (type === "dot_line" && !design.joined ? "scatter" : "line") : "bar",
    name: order.names[series],
    showSymbol: type === "dot_line" || prints,
    showAllSymbol: true,
    ...(type === "line" ? { symbolSize: 0 } : {}),
    endLabel: { show: design.key === "ends", formatter: "{a}" },
    data: lines ? row : row.map((value, place) => ({
      value,
      itemStyle: { color: palette[order.palette_places[place]] },
    })),
    label: {
      show: prints,
      position: lines ? "top" : outside ? "outside" : "inside",
      formatter: (at) => order.written[series][at.dataIndex],
    },
  }));
  view.setOption(option);
}
