// The stand-in for CUPTI: its version, its one subscriber, names and ids. STANDIN_VERSION says which CUPTI it plays.
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "controls.h"

namespace {

struct Subscription {
  std::mutex mutex;
  CUpti_CallbackFunc callback = nullptr;
  void* user_data = nullptr;
  std::string name;
  std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> enabled;
  std::map<CUstream, CUcontext> owners;
};

Subscription& subscription = *new Subscription;  // used by exit handlers

CUptiResult subscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* user_data, const char* name) {
  const std::lock_guard lock(subscription.mutex);
  if (subscription.callback != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  subscription.callback = callback;
  subscription.user_data = user_data;
  subscription.name = name == nullptr ? "" : name;
  *handle = standin::handle_of<CUpti_SubscriberHandle>(1);
  return CUPTI_SUCCESS;
}

template <class Id>
CUptiResult give_id(const void* handle, Id* id, int shift = 0) {
  if (handle == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  *id = static_cast<Id>(reinterpret_cast<uintptr_t>(handle) >> shift);
  return CUPTI_SUCCESS;
}

}  // namespace

void standin_notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  std::unique_lock lock(subscription.mutex);
  if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_STREAM_CREATED) {
    const auto& created = *static_cast<const CUpti_ResourceData*>(data);
    subscription.owners[created.resourceHandle.stream] = created.context;
  }
  if (!subscription.enabled.contains({domain, id})) return;
  lock.unlock();
  subscription.callback(subscription.user_data, domain, id, data);
}

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

CUptiResult cuptiGetVersion(uint32_t* version) {
  const char* chosen = std::getenv("STANDIN_VERSION");
  *version = chosen == nullptr ? STANDIN_VERSION : std::stoi(chosen);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult, const char**) { return CUPTI_ERROR_INVALID_PARAMETER; }

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* user_data) {
  return subscribe(handle, callback, user_data, nullptr);
}

#if STANDIN_VERSION >= 130000
CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* user_data,
                              CUpti_SubscriberParams* names) {
  const CUptiResult result = subscribe(handle, callback, user_data, names->subscriberName);
  if (result != CUPTI_SUCCESS && names->oldSubscriberName != nullptr) {
    names->oldSubscriberName[subscription.name.copy(names->oldSubscriberName, names->oldSubscriberSize - 1)] = '\0';
  }
  return result;
}
#endif

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle) {
  const std::lock_guard lock(subscription.mutex);
  subscription.callback = nullptr;
  subscription.enabled.clear();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle, CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  const std::lock_guard lock(subscription.mutex);
  subscription.enabled.erase({domain, id});
  if (on != 0) subscription.enabled.insert({domain, id});
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
  struct Call {
    CUpti_CallbackDomain domain;
    uint32_t id;
    const char* name;
  };
  static constexpr Call kCalls[] = {
#include "call_names.inc"
  };
  for (const Call& call : kCalls) {
    if (call.domain != domain || call.id != id) continue;
    *name = call.name;
    return CUPTI_SUCCESS;
  }
  return CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetContextId(CUcontext context, uint32_t* id) { return give_id(context, id); }
CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t* id) { return give_id(context, id, 32); }
CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t, uint32_t* id) {
  const std::lock_guard lock(subscription.mutex);
  const auto owner = subscription.owners.find(stream);
  const bool foreign = context != nullptr && owner != subscription.owners.end() && owner->second != context;
  return foreign ? CUPTI_ERROR_INVALID_STREAM : give_id(stream, id);
}
CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t* id) { return give_id(node, id); }

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
