#include "spin.h"

void plugin_work(long ms) { spin(ms); }
