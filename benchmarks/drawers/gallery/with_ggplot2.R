# Draws each figure in a folder as PNG. ggplot2 has no hatching, so such bars are grey and outlined.
invisible(Sys.setlocale("LC_ALL", "C.UTF-8"))
library(ggplot2)
library(grid)
THEMES <- list(theme_grey, theme_grey, theme_minimal, theme_bw, theme_classic, theme_light, theme_minimal)
PALETTES <- list(scales::hue_pal(), scales::brewer_pal(palette = "Set2"), scales::hue_pal(),
                 scales::brewer_pal(palette = "Dark2"), scales::brewer_pal(palette = "Set1"))
or_none <- function(text) if (nzchar(text)) text
choose <- function(figure, options) options[[figure$look %% length(options) + 1]]
in_order <- function(texts) factor(texts, unique(texts))
ink_on <- function(fills) ifelse(c(c(0.3, 0.59, 0.11) %*% col2rgb(fills)) > 135, "black", "white")

# One frame for all the panels, from the rows that `rows` makes of each item of their `field`.
frame_of <- function(panels, field, rows) {
  frames <- lapply(panels, function(panel) {
    lapply(panel[[field]], function(item) cbind(rows(item), facet = panel$title))
  })
  frame <- do.call(rbind, unlist(frames, recursive = FALSE))
  if (!is.null(frame)) transform(frame, facet = factor(facet, sapply(panels, `[[`, "title")))
}

marks <- function(figure, panel, panels, data) {
  half <- panel$thickness / 2
  width <- choose(figure, c(0.6, 1))
  outline <- if (panel$chart_type == "histogram") choose(figure, c(NA, "white", "black")) else NA
  bands <- if (!anyNA(data$spread))
    geom_ribbon(aes(ymin = high - spread, ymax = high + spread, fill = name), alpha = 0.2)
  line <- list(bands, geom_line(aes(colour = name), linewidth = width))
  switch(panel$chart_type,
    line = line,
    dot_line = list(line, geom_point(aes(colour = name), size = 2)),
    area = geom_ribbon(aes(ymin = low, ymax = high, fill = name), alpha = choose(figure, c(1, 0.8, 0.6))),
    scatter = geom_point(if (figure$look %% 3) aes(colour = name) else aes(colour = name, shape = name),
                         size = 1.8),
    heat_map = geom_tile(aes(y = factor(name, rev(levels(name))), fill = value),
                         colour = choose(figure, c(NA, "white"))),
    box = {
      boxes <- data[as.integer(data$name) == 1, c("x", "facet")]
      boxes[c("ymin", "lower", "middle", "upper", "ymax")] <- split(data$value, data$name)
      levels <- aes(x, ymin = ymin, lower = lower, middle = middle, upper = upper, ymax = ymax, group = x)
      fill <- choose(figure, list("white", "lightblue",
                                  rep_len(scales::hue_pal()(length(panel$labels)), nrow(boxes))))
      list(geom_boxplot(levels, boxes, stat = "identity", width = 2 * half, fill = fill, inherit.aes = FALSE),
           geom_point(data = frame_of(panels, "outliers", function(at) data.frame(x = at[[1]], high = at[[2]]))))
    },
    list(geom_rect(aes(xmin = x - half, xmax = x + half, ymin = low, ymax = high, fill = name), linewidth = 0.3,
                   colour = if (panel$hatched) "black" else outline),
         if (!anyNA(data$spread))
           geom_errorbar(aes(ymin = high - spread, ymax = high + spread), width = half / 1.5)))
}

scales_of <- function(panel) {
  ticks <- unlist(panel$ticks)
  grow <- if (grepl("bar|box|heat", panel$chart_type))
    expansion(add = 0.2 * (panel$chart_type != "heat_map")) else waiver()
  along <- if (panel$axis == "labels") scale_x_continuous(
    breaks = ticks, labels = unlist(panel$labels)[ticks + 1], minor_breaks = NULL, expand = grow,
    trans = if (panel$level) "reverse" else "identity")
  values <- if (panel$log) scale_y_log10() else if (panel$chart_type != "heat_map") scale_y_continuous(
    labels = function(at) paste0(format(at, trim = TRUE), panel$suffix), breaks = if (panel$value_axis) waiver())
  turned <- if (panel$angle) theme(
    axis.text.x = element_text(angle = panel$angle, hjust = 1, vjust = if (panel$angle == 90) 0.5 else 1))
  coordinates <- if (panel$level) coord_flip else coord_cartesian
  list(along, values, turned, coordinates(xlim = unlist(panel$reach), ylim = unlist(panel$limits)))
}

pie <- function(figure, panel, data, text) {
  data$name <- factor(unlist(panel$labels)[data$x + 1], unlist(panel$labels))
  data$middle <- ave(data$value, data$facet, FUN = cumsum) - data$value / 2
  colours <- choose(figure, PALETTES)(nlevels(data$name))
  ggplot(data) +
    geom_col(aes(1, value, fill = name), width = 1, colour = "white", position = position_stack(reverse = TRUE)) +
    text(aes(1.15, middle, label = paste0(value, "%")), colour = ink_on(colours)[data$name]) +
    (if (!panel$legend) text(aes(1.6, middle, label = name, hjust = as.numeric(middle > 50)))) +
    expand_limits(x = 0.5 - panel$hole / (1 - panel$hole)) + coord_polar("y", clip = "off") +
    scale_fill_manual(NULL, values = colours) + theme_void(0.8 * figure$font_size, figure$font) +
    theme(plot.margin = margin(6, 6, 6, 6))
}

axes <- function(figure, panel, panels, data, text) {
  count <- nlevels(data$name)
  colours <- if (panel$hatched) grey.colors(count, 0.3, 0.95) else
    if (count > 1) choose(figure, PALETTES)(max(count, 3)) else
    choose(figure, c(if (grepl("line|scatter", panel$chart_type)) "black" else "grey35", "steelblue", "#69b3a2"))
  if (panel$axis == "dates") data$x <- as.Date(unlist(panel$labels))[data$x + 1]
  plot <- ggplot(data, aes(x, high)) + choose(figure, THEMES)(0.9 * figure$font_size, figure$font) +
    marks(figure, panel, panels, data) + scales_of(panel) + theme(plot.margin = margin(6, 18, 6, 6)) +
    labs(x = or_none(panel$category_name), y = or_none(panel$value_name), colour = NULL, fill = NULL, shape = NULL)
  if (panel$chart_type == "heat_map") {
    ramp <- choose(figure, list(scale_fill_gradient, scale_fill_viridis_c, scale_fill_gradient))
    pale <- figure$look %% 3 == 1 & scales::rescale(data$value) > 0.6
    numbers <- text(aes(y = name, label = value), colour = ifelse(pale, "black", "white"))
    return(plot + ramp() + labs(y = NULL, fill = or_none(panel$value_name)) + if (length(panel$notes)) numbers)
  }
  notes <- frame_of(panels, "notes", as.data.frame)
  if (!is.null(notes)) {
    own <- colours[notes$series + 1]
    notes$ink <- if (grepl("line", panel$chart_type)) own else ifelse(notes$side == "within", ink_on(own), "black")
    gap <- function(side) ifelse(notes$side == side, "  ", "")
    notes$text <- paste0(gap("right"), notes$text, gap("left"))
    plot <- plot + text(aes(x, y, label = text), notes, colour = notes$ink,
                        vjust = ifelse(notes$side == "above", -0.5, 0.5),
                        hjust = c(within = 0.5, above = 0.5, left = 1, right = 0)[notes$side])
  }
  plot + scale_colour_manual(values = colours) + scale_fill_manual(values = colours)
}

plot_of <- function(figure, panels) {
  panel <- panels[[1]]
  data <- frame_of(panels, "series", function(each) with(lapply(each, unlist), data.frame(
    name, x, low, high, value = values, spread = if (is.null(spread)) NA else spread)))
  data$name <- in_order(data$name)
  limits <- unlist(lapply(panels, `[[`, "limits"))
  if (length(limits)) panel$limits <- range(limits)
  text <- function(...) geom_text(..., family = figure$font, size = 0.26 * figure$font_size)
  plot <- if (panel$chart_type == "pie") pie(figure, panel, data, text) else
    axes(figure, panel, panels, data, text)
  side <- if (panel$chart_type == "heat_map") "right" else
    if (!panel$legend) "none" else figure$side
  if (side == "inside" && length(panels) > 1) side <- "right"
  plot + if (side != "inside") theme(legend.position = side) else theme(
    legend.position = c(0.99, 0.99), legend.justification = c(1, 1), legend.title = element_blank(),
    legend.margin = margin(0, 4, 2, 2), legend.key.height = unit(1.1 * figure$font_size, "pt"))
}

draw <- function(figure) {
  panels <- figure$panels
  words <- labs(title = or_none(figure$title), subtitle = or_none(figure$subtitle), caption = or_none(figure$source))
  if (length(panels) == 1) return(print(plot_of(figure, panels) + words))
  if (length(unique(lapply(panels, `[`, c("chart_type", "labels", "value_name", "category_name")))) == 1) {
    fixed <- figure$shared_axis || panels[[1]]$chart_type == "pie"
    facets <- facet_wrap(~facet, ncol = figure$columns, scales = if (fixed) "fixed" else "free")
    return(print(plot_of(figure, panels) + words + facets))
  }
  grid.newpage()
  font <- function(scale) gpar(fontfamily = figure$font, fontsize = scale * figure$font_size)
  grid.text(figure$title, y = unit(1, "npc") - unit(14, "pt"), gp = font(1.15))
  grid.text(figure$source, 0.99, unit(8, "pt"), just = "right", gp = font(0.7))
  cells <- grid.layout(length(panels) / figure$columns, figure$columns)
  height <- unit(1, "npc") - unit(14 + 26 * nzchar(figure$title), "pt")
  pushViewport(viewport(y = unit(14, "pt"), height = height, just = "bottom", layout = cells))
  for (n in seq_along(panels)) print(plot_of(figure, panels[n]) + ggtitle(panels[[n]]$title), vp = viewport(
    layout.pos.row = (n - 1) %/% figure$columns + 1, layout.pos.col = (n - 1) %% figure$columns + 1))
}

for (file in list.files(commandArgs(TRUE), "json$", full.names = TRUE)) {
  figure <- jsonlite::read_json(file)
  png(sub("json$", "png", file), figure$width / 96, figure$height / 96, "in", res = 96 * figure$zoom, type = "cairo")
  draw(figure)
  dev.off()
}
