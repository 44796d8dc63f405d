#pragma once

#include <pthread.h>

#include "collect/guard.h"

namespace warpglass::collect::regions {

// The calling thread's own T, or null if there is no memory. Unlike a thread_local one it outlasts exit handlers.
template <class T>
T* per_thread() {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, [](void* object) { delete static_cast<T*>(object); });
    return created;
  }();
  if (void* object = pthread_getspecific(key)) return static_cast<T*>(object);
  guarded([] { pthread_setspecific(key, new T()); });
  return static_cast<T*>(pthread_getspecific(key));
}

}  // namespace warpglass::collect::regions
