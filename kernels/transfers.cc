#include "kernels/transfers.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "base/sizes.h"

namespace blindfetch {
namespace {

// Ranges of a ring start at multiples of this, as a GPU's own allocations do.
constexpr size_t kRingAlignment = 256;

// The most ranges that a ring tracks, each with an event. So its writer runs at most this many
// copies ahead of its reader.
constexpr size_t kMostRingRanges = 32;

// Calls visit(first, count, run) for each run of `rows` that one RowCopy can take.
template <class Visit>
void for_each_even_run(std::span<const SharedBytes> rows, const Visit& visit) {
  // Returns the step from the row before, or zero if the two cannot be in one copy.
  const auto step_to = [&](size_t i) -> size_t {
    if (i == rows.size() || rows[i].block() != rows[i - 1].block()) return 0;
    if (rows[i].begin() < rows[i - 1].end()) return 0;
    return static_cast<size_t>(rows[i].data() - rows[i - 1].data());
  };
  for (size_t first = 0; first < rows.size();) {
    const size_t step = step_to(first + 1);
    size_t count = 1;
    while (step != 0 && step_to(first + count) == step) ++count;
    visit(first, count, Rows<uint8_t>{rows[first].data(), step});
    first += count;
  }
}

void upload_runs(Device& device, DeviceStream stream, Rows<uint8_t> to,
                 std::span<const SharedBytes> rows) {
  for_each_even_run(rows, [&](size_t first, size_t count, Rows<uint8_t> run) {
    device.upload_rows(stream,
                       {{to[first], to.stride}, {run.data, run.stride}, count, rows[0].size()});
  });
}

void download_runs(Device& device, DeviceStream stream, std::span<const SharedBytes> rows,
                   Rows<const uint8_t> from) {
  for_each_even_run(rows, [&](size_t first, size_t count, Rows<uint8_t> run) {
    device.download_rows(stream, {run, {from[first], from.stride}, count, rows[0].size()});
  });
}

}  // namespace

Transfers::Transfers(Device& device, size_t ring_bytes)
    : device_(device), ring_bytes_(ring_bytes) {}

void Transfers::allocate(CopyRing& ring) {
  if (!ring.memory) ring.memory = device_.allocate(ring_bytes_);
}

template <class Write, class Read>
void Transfers::pass_through(CopyRing& ring, size_t bytes, const Write& write, const Read& read) {
  uint64_t start = ring.end;
  if ((start % ring_bytes_) + bytes > ring_bytes_) start = round_up(start, ring_bytes_);
  const size_t offset = start % ring_bytes_;
  ring.end =
      start - offset + std::min<size_t>(round_up(offset + bytes, kRingAlignment), ring_bytes_);

  // One stream reads all the ranges, so the event of the newest stands for the others.
  Event vacated;
  while (!ring.ranges.empty() && (ring.ranges.front().start + ring_bytes_ < ring.end ||
                                  ring.ranges.size() == kMostRingRanges)) {
    vacated = std::move(ring.ranges.front().read);
    ring.ranges.pop_front();
  }
  device_.order_after(ring.writer, vacated);

  uint8_t* range = ring.memory.data<uint8_t>() + offset;
  write(range);
  device_.order_after(ring.reader, device_.record(ring.writer));
  read(range);
  ring.ranges.push_back({start, device_.record(ring.reader)});
}

void Transfers::upload(Rows<uint8_t> to, std::span<const SharedBytes> rows) {
  if (rows.empty() || rows[0].empty()) return;
  const size_t bytes = rows[0].size();
  const size_t most = rows_in_a_range(bytes);
  if (most == 0) {
    upload_in_order(to, rows);
    return;
  }
  allocate(uploads_);
  step_.held.insert(step_.held.end(), rows.begin(), rows.end());
  step_.uploaded_bytes += rows.size() * bytes;
  for (size_t first = 0; first < rows.size(); first += most) {
    const auto group = rows.subspan(first, std::min(most, rows.size() - first));
    pass_through(
        uploads_, group.size() * bytes,
        [&](uint8_t* range) { upload_runs(device_, DeviceStream::kUpload, {range, bytes}, group); },
        [&](const uint8_t* range) {
          device_.copy_rows({{to[first], to.stride}, {range, bytes}, group.size(), bytes});
        });
  }
}

void Transfers::upload_in_order(Rows<uint8_t> to, std::span<const SharedBytes> rows) {
  step_.held.insert(step_.held.end(), rows.begin(), rows.end());
  for (const SharedBytes& row : rows) step_.uploaded_bytes += row.size();
  upload_runs(device_, DeviceStream::kCompute, to, rows);
}

void Transfers::upload(void* to, ByteView from) {
  if (from.empty()) return;
  const size_t bytes = from.size();
  if (rows_in_a_range(bytes) == 0) {
    device_.upload(to, from);
  } else {
    allocate(uploads_);
    pass_through(
        uploads_, bytes,
        [&](uint8_t* range) {
          device_.upload_rows(DeviceStream::kUpload, {{range, 0}, {from.data(), 0}, 1, bytes});
        },
        [&](const uint8_t* range) { device_.copy(to, range, bytes); });
  }
  step_.uploaded_bytes += bytes;
}

void Transfers::download(std::span<const SharedBytes> rows, Rows<const uint8_t> from) {
  if (rows.empty() || rows[0].empty()) return;
  const size_t bytes = rows[0].size();
  const size_t most = rows_in_a_range(bytes);
  if (most > 0) allocate(downloads_);
  step_.held.insert(step_.held.end(), rows.begin(), rows.end());
  if (most == 0) {
    download_runs(device_, DeviceStream::kCompute, rows, from);
    return;
  }
  for (size_t first = 0; first < rows.size(); first += most) {
    const auto group = rows.subspan(first, std::min(most, rows.size() - first));
    pass_through(
        downloads_, group.size() * bytes,
        [&](uint8_t* range) {
          device_.copy_rows({{range, bytes}, {from[first], from.stride}, group.size(), bytes});
        },
        [&](const uint8_t* range) {
          download_runs(device_, DeviceStream::kDownload, group, {range, bytes});
        });
  }
}

// The compute stream is after every upload already. A step without downloads of its own still
// finishes on their stream, so that steps finish in order.
Transfers::Step Transfers::end_step() {
  step_.computed = device_.record(DeviceStream::kCompute);
  step_.finished = step_.computed;
  if (downloads_.memory) {
    device_.order_after(DeviceStream::kDownload, step_.computed);
    step_.finished = device_.record(DeviceStream::kDownload);
  }
  return std::exchange(step_, {});
}

void Transfers::abandon() noexcept {
  // These go first, so that the device has events to spare for the waits.
  uploads_.ranges.clear();
  downloads_.ranges.clear();
  for (const DeviceStream stream :
       {DeviceStream::kUpload, DeviceStream::kCompute, DeviceStream::kDownload}) {
    try {
      device_.wait_for(device_.record(stream));
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a failed device has stopped
    }
  }
  step_ = {};
}

}  // namespace blindfetch
