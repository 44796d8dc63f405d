#pragma once

// What each innermost region does: nothing, unless the program was asked for uneven work.
void work();

// Four regions, as instrumented functions.
void step();
