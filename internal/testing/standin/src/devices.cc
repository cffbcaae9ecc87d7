#include <algorithm>
#include <cstdio>

#include "core.h"

namespace standin {

Status sticky = cudaSuccess;

Status find_device(int ordinal, Device*& device) {
    static auto& devices = *new std::map<int, Device*>;
    const std::vector<int>& visible = settings().visible;
    if (ordinal < 0 || ordinal >= static_cast<int>(visible.size())) return cudaErrorInvalidDevice;
    Device*& found = devices[ordinal];
    if (!found) found = new Device{ordinal, visible[ordinal], settings().capabilities[visible[ordinal]]};
    device = found;
    return cudaSuccess;
}

Status open_context(Device& device) {
    if (device.has_context) return sticky;
    const std::vector<int>& busy = settings().busy;
    if (std::count(busy.begin(), busy.end(), device.physical)) return cudaErrorDevicesUnavailable;
    spin_until(now_ns() + settings().context_ns);
    device.has_context = true;
    log_line("# context %d", device.ordinal);
    return sticky;
}

bool can_access(const Device& device, const Device& peer) { return settings().peers && &device != &peer; }

Status enable_peer(Device& device, Device& peer) {
    if (&device == &peer) return cudaErrorInvalidDevice;
    if (!can_access(device, peer)) return cudaErrorPeerAccessUnsupported;
    TRY(open_context(peer));
    return device.peers.insert(&peer).second ? cudaSuccess : cudaErrorPeerAccessAlreadyEnabled;
}

Status device_name(const Device& device, char* name, int length) {
    if (!name || length < 1) return cudaErrorInvalidValue;
    snprintf(name, length, "stand-in device (sm_%d)", device.capability);
    return cudaSuccess;
}

// In capitals, as CUDA gives it.
Status pci_bus_id(const Device& device, char* text, int length) {
    if (!text || length < 13) return cudaErrorInvalidValue;
    snprintf(text, length, "0000:%02X:00.0", (device.physical + 1) & 0xFF);
    return cudaSuccess;
}

}  // namespace standin
