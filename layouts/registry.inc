// The layouts. A line gives a layout's namespace, which is also its folder. `build` offers an input
// to their importers in this order, and `table` takes whatever the others leave.
BLINDFETCH_LAYOUT(array)
BLINDFETCH_LAYOUT(ct_log)
BLINDFETCH_LAYOUT(hashes)
BLINDFETCH_LAYOUT(files)
BLINDFETCH_LAYOUT(sorted)
BLINDFETCH_LAYOUT(table)
