/* The only file on a dependent project's include path. With kernels/ there, its arrow/api.h would
 * shadow the one of Arrow C++. */
#include "../kernels/tamis.h"
