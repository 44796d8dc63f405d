// `view user@server:FILE`: the viewer runs there, and each connection to a port here is carried to it by ssh.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace warpglass::record {

// Set for that viewer, which then gives no advice on how to reach it.
constexpr const char* kTunnelledVariable = "WARPGLASS_TUNNELLED";

// Runs `view` with `arguments` there, calls `on_ready` with its address here, and returns the exit status once a signal
// has come or the viewer has ended. `port` is as for `view --port`. Throws Error.
int view_through_tunnel(const std::string& destination, std::vector<std::string> arguments, std::optional<int64_t> port,
                        const std::function<void(const std::string&)>& on_ready);

}  // namespace warpglass::record
