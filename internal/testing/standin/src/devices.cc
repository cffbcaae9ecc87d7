#include <algorithm>
#include <cstdio>

#include "core.h"

namespace standin {

Status sticky = cudaSuccess;

static auto& opened = *new std::set<Device*>;

const std::set<Device*>& all_contexts() { return opened; }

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
    spin_until(now_ns() + settings().context_ns + (opened.empty() ? settings().start_ns * settings().visible.size() : 0));
    device.has_context = true;
    opened.insert(&device);
    log_line("# context %d", device.ordinal);
    return sticky;
}

Status add_context(const Device& device, Device*& context) {
    if (settings().exclusive) return cudaErrorDevicesUnavailable;
    return open_context(*(context = new Device{device.ordinal, device.physical, device.capability}));
}

Status reset_context(Device& device) {
    TRY(synchronize(device));
    release_all(device);
    device.peers.clear();
    device.has_context = false;
    return cudaSuccess;
}

bool can_access(const Device& device, const Device& peer) { return settings().peers && !settings().mig && device.ordinal != peer.ordinal; }

Status disable_peer(Device& device, Device& peer) { return device.peers.erase(&peer) ? cudaSuccess : cudaErrorPeerAccessNotEnabled; }

Status enable_peer(Device& device, Device& peer) {
    if (device.ordinal == peer.ordinal) return cudaErrorInvalidDevice;
    if (!can_access(device, peer)) return cudaErrorPeerAccessUnsupported;
    TRY(open_context(peer));
    return device.peers.insert(&peer).second ? cudaSuccess : cudaErrorPeerAccessAlreadyEnabled;
}

Status device_name(const Device& device, char* name, int length) {
    if (!name || length < 1) return cudaErrorInvalidValue;
    snprintf(name, length, "stand-in device (sm_%d)%s", device.capability, settings().mig ? " MIG 1g.10gb" : "");
    return cudaSuccess;
}

// In capitals, as CUDA gives it.
Status pci_bus_id(const Device& device, char* text, int length) {
    if (!text || length < 13) return cudaErrorInvalidValue;
    snprintf(text, length, "0000:%02X:00.0", (device.physical + 1) & 0xFF);
    return cudaSuccess;
}

}  // namespace standin
