#include "record/block_basic.h"
#include "record/scan_loops.h"

const struct scanner basic_scanner = {scan_bytes, spread_rows};
