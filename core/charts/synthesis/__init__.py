"""Makes up charts, and draws them."""
