# Draws each order in a folder as PNG and as SVG.
invisible(Sys.setlocale("LC_ALL", "C.UTF-8"))
library(ggplot2)
FONT <- "Liberation Sans"
THEMES <- list(theme_grey, theme_grey, theme_minimal, theme_bw, theme_classic, theme_light)
or_none <- function(text) if (nzchar(text)) text

pie <- function(order, data) {
  design <- order$design
  named <- design$key %in% c("rim", "leaders", "slices")
  data$middle <- cumsum(data$value) - data$value / 2
  plot <- ggplot(data) +
    geom_col(aes(1, value, fill = place), width = 1, colour = if (order$look %% 2) "white" else NA,
             position = position_stack(reverse = TRUE), show.legend = !named) +
    coord_polar("y", clip = "off") + theme_void(base_family = FONT) + theme(plot.margin = margin(6, 6, 6, 6))
  if (design$hole > 0) plot <- plot + expand_limits(x = 0.5 - design$hole / (1 - design$hole))
  if (named) plot <- plot + geom_text(
    aes(1.6, middle, label = place, hjust = as.numeric(middle > sum(value) / 2)), family = FONT, size = 3.5)
  if (design$printed != "none") plot <- plot + geom_text(aes(1.1, middle, label = text), family = FONT, size = 3.5)
  plot
}

axes <- function(order, data) {
  type <- order$chart$type
  design <- order$design
  level <- type == "horizontal_bar"
  lines <- type %in% c("line", "dot_line")
  plot <- ggplot(data, aes(place, value)) + THEMES[[order$look %% length(THEMES) + 1]](base_family = FONT)
  if (lines) {
    series <- if (order$several) aes(group = series, colour = series) else aes(group = 1)
    if (type == "line" || design$joined) plot <- plot + geom_line(series, linewidth = 0.5 + order$look %% 2 / 2)
    if (type == "dot_line") plot <- plot + geom_point(series, size = 2)
    if (design$from_zero) plot <- plot + expand_limits(y = 0)
  } else if (max(order$palette_places) > 0) {
    plot <- plot + geom_col(aes(fill = factor(order$palette_places)), show.legend = FALSE)
  } else {
    plot <- plot + geom_col(fill = c("grey35", "steelblue")[order$look %/% 6 %% 2 + 1])
  }
  if (design$printed != "none") {
    beyond <- if (level) aes(label = text, hjust = ifelse(value < 0, 1.1, -0.1)) else
      aes(label = text, vjust = ifelse(value < 0, 1.5, -0.6))
    plot <- plot + geom_text(beyond, family = FONT, size = 3) + expand_limits(y = order$limits)
  }
  if (order$angle > 0) plot <- plot + theme(
    axis.text.x = element_text(angle = order$angle, hjust = 1, vjust = if (order$angle == 90) 0.5 else 1))
  if (level) plot + scale_x_discrete(limits = rev) + coord_flip() else
    plot + scale_x_discrete(breaks = order$places[seq(1, length(order$places), order$every)])
}

for (file in list.files(commandArgs(TRUE), "json$", full.names = TRUE)) {
  order <- jsonlite::fromJSON(file)
  data <- data.frame(
    series = factor(rep(order$names, length(order$places)), order$names),
    place = factor(rep(order$places, each = length(order$names)), order$places),
    value = c(order$rows), text = c(order$written))
  plot <- (if (order$chart$type == "pie") pie else axes)(order, data) + theme(legend.position = order$side) +
    labs(title = or_none(order$chart$title), subtitle = or_none(order$subtitle), caption = or_none(order$source),
         x = or_none(order$chart$category_name), y = or_none(order$chart$value_name),
         colour = or_none(order$legend_title), fill = or_none(order$legend_title))
  inches <- c(order$design$width, order$design$height) / 96
  png(sub("json$", "png", file), inches[1], inches[2], "in", res = 96 * order$zoom, type = "cairo")
  drawn <- ggplotGrob(plot)
  grid::grid.draw(drawn)
  dev.off()
  svglite::svglite(sub("json$", "svg", file), inches[1], inches[2])
  grid::grid.draw(drawn)
  dev.off()
}
