#include "record/block_basic.h"
#include "record/scan_loops.h"
#include "record/split_loops.h"

const struct scanner basic_scanner = {scan_bytes, spread_rows, make_cells};
