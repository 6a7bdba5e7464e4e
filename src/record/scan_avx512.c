#include "base/cpu.h"

#ifdef HAVE_X86_VECTORS
#include "record/block_avx512.h"
#include "record/scan_loops.h"
#include "record/split_loops.h"

const struct scanner avx512_scanner = {scan_bytes, spread_rows, make_cells};
#endif
