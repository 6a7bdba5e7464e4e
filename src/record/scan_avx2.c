#include "base/cpu.h"

#ifdef HAVE_X86_VECTORS
#include "record/block_avx2.h"
#include "record/scan_loops.h"
#include "record/split_loops.h"

const struct scanner avx2_scanner = {scan_bytes, spread_rows, make_cells};
#endif
