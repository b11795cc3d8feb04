// The functions of blindfetch_lookup, in blindfetch/blindfetch.h.
#include <map>

#include "client/api/c_types.h"
#include "client/core/stepper.h"

namespace blindfetch::api::c {
namespace {

// Serials that the caller keeps. For each server, they are its hash, a size in 8 bytes, and that
// many.
class GivenSerials final : public SerialStore {
 public:
  // What follows any damage is dropped.
  explicit GivenSerials(ByteView kept) : encoded_(text_of(kept)) {
    constexpr size_t kStart = sizeof(Digest) + sizeof(uint64_t);
    while (kept.size() >= kStart) {
      const auto size = load_le<uint64_t>(&kept[sizeof(Digest)]);
      if (size > kept.size() - kStart) break;
      append(by_server_[load_le<Digest>(kept.data())], kept.subspan(kStart, size));
      kept = kept.subspan(kStart + size);
    }
  }

  void update(const Digest& server, const std::function<Bytes(ByteView)>& change) override {
    by_server_[server] = change(by_server_[server]);
    encoded_.clear();
    for (const auto& [hash, its] : by_server_) {
      encoded_.append(text_of(hash)).append(text_of(bytes_of(std::array<uint64_t, 1>{its.size()})));
      encoded_.append(text_of(its));
    }
  }

  const std::string& encoded() const { return encoded_; }

 private:
  std::map<Digest, Bytes> by_server_;
  std::string encoded_;
};

LookupOptions options_without_io(const Settings& settings, std::shared_ptr<SerialStore> serials) {
  if (!settings.io_option.empty()) {
    fail(ErrorKind::kInput, "a look-up without I/O cannot honour ", settings.io_option,
         settings.io_option == "publisher-key" ? "; give publisher-key-pem"
                                               : "; that is for the caller's network stack");
  }
  LookupOptions options = settings.for_lookup();
  options.publisher.serials = std::move(serials);
  return options;
}

}  // namespace
}  // namespace blindfetch::api::c

namespace c = blindfetch::api::c;

struct blindfetch_lookup {
  blindfetch_lookup(const blindfetch::api::Settings& settings, blindfetch::api::Request request,
                    const std::shared_ptr<blindfetch::SerialStore>& serials,
                    const std::string& encoded)
      : encoded_serials(encoded),
        stepper(settings.options.servers),
        operation(stepper, c::options_without_io(settings, serials), std::move(request)) {
    stepper.run(operation.task());
  }

  const std::string& encoded_serials;  // which the operation's options keep alive
  blindfetch::Stepper stepper;
  blindfetch::api::Operation operation;
  std::string message;  // of the last step
  bool has_decoded = false;
};

blindfetch_error* blindfetch_lookup_new(const blindfetch_options* options,
                                        const blindfetch_request* request, blindfetch_bytes serials,
                                        blindfetch_lookup** lookup) {
  return c::guarded([&] {
    c::given(lookup, "lookup") = nullptr;
    const auto store = std::make_shared<c::GivenSerials>(blindfetch::bytes_of(c::view_of(serials)));
    *lookup =
        new blindfetch_lookup(c::given(options, "options"),
                              c::request_of(c::given(request, "request")), store, store->encoded());
  });
}

blindfetch_error* blindfetch_lookup_next(blindfetch_lookup* lookup, blindfetch_step* step) {
  return c::guarded([&] {
    c::given(step, "step");
    blindfetch::Stepper::Step next = c::given(lookup, "lookup").stepper.next();
    lookup->message = std::move(next.request);
    *step = {static_cast<blindfetch_step_kind>(next.kind),
             next.party,
             next.path,
             next.needs_new_connection,
             {lookup->message.data(), lookup->message.size()},
             next.wait ? next.wait->count() : -1};
  });
}

blindfetch_error* blindfetch_lookup_receive(blindfetch_lookup* lookup, size_t server,
                                            blindfetch_bytes response) {
  return c::guarded(
      [&] { c::given(lookup, "lookup").stepper.receive(server, c::view_of(response)); });
}

blindfetch_error* blindfetch_lookup_end(blindfetch_lookup* lookup, size_t server, int status,
                                        const char* message) {
  return c::guarded([&] {
    c::given(lookup, "lookup").stepper.end(server, status, message == nullptr ? "" : message);
  });
}

blindfetch_error* blindfetch_lookup_finish(blindfetch_lookup* lookup,
                                           blindfetch_results** results) {
  return c::guarded([&] {
    c::given(results, "results") = nullptr;
    c::given(lookup, "lookup").stepper.require_done();
    if (std::exchange(lookup->has_decoded, true)) {
      blindfetch::fail(blindfetch::ErrorKind::kInput, "the look-up has finished already");
    }
    c::give(lookup->operation.finish(), *results);
  });
}

blindfetch_bytes blindfetch_lookup_serials(const blindfetch_lookup* lookup) {
  if (lookup == nullptr) return {};
  return {lookup->encoded_serials.data(), lookup->encoded_serials.size()};
}

void blindfetch_lookup_free(blindfetch_lookup* lookup) { delete lookup; }
