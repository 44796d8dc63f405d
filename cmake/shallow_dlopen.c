// CUPTI opens its counter libraries with RTLD_DEEPBIND, at which a sanitizer ends the program.
#define _GNU_SOURCE
#include <dlfcn.h>

void* __interceptor_dlopen(const char* file, int mode);  // NOLINT: the sanitizer's

void* dlopen(const char* file, int mode) { return __interceptor_dlopen(file, mode & ~RTLD_DEEPBIND); }
