#include "base/byte_store.h"

#include <stdexcept>

namespace blindfetch {
namespace {

class MemoryStore final : public ByteStore {
 public:
  uint64_t size() const override { return bytes_.size(); }
  void append(ByteView bytes) override { blindfetch::append(bytes_, bytes); }

  void read_at(uint64_t offset, ByteSpan into) const override {
    if (offset > size() || into.size() > size() - offset) {
      throw std::out_of_range("read past the end of a store");
    }
    std::ranges::copy(ByteView(bytes_).subspan(offset, into.size()), into.begin());
  }

 private:
  Bytes bytes_;
};

}  // namespace

std::unique_ptr<ByteStore> make_memory_store() { return std::make_unique<MemoryStore>(); }

}  // namespace blindfetch
