#include "tests/support/forgery.h"

#include "host/storage/database_writer.h"
#include "host/storage/file_format.h"

namespace blindfetch::testing {

namespace {

void write_changed(const Database& honest, const std::function<void(ByteSpan)>& change, File& to) {
  using file_format::Header;
  using file_format::kBlockBytes;
  Bytes file(honest.file_bytes());
  honest.file().read_at(0, file);
  const Header header = Header::decode(ByteView(file).first(kBlockBytes), "");
  change(ByteSpan(file).subspan(Header::block_offset(0), header.data_bytes));
  for (uint64_t block = 0; block < header.blocks(); ++block) {
    const ByteView data = ByteView(file).subspan(Header::block_offset(block), kBlockBytes);
    store_le(&file[header.checksum_offset(block)], file_format::checksum(data, block));
  }
  to.write(file);
}

}  // namespace

SharedDatabase with_changed_data(const Database& honest,
                                 const std::function<void(ByteSpan)>& change) {
  File file = File::temporary();
  write_changed(honest, change, file);
  return std::make_shared<const Database>(std::move(file));
}

void write_with_damaged_slot(const Database& honest, uint64_t slot, File& to) {
  write_changed(
      honest, [&](ByteSpan data) { data[(slot * honest.manifest().slot_size()) + 6] ^= 1U; }, to);
}

void write_forged(const Database& honest, uint64_t slot,
                  const std::function<void(ByteSpan contents)>& change_slot,
                  const std::function<void(v1::Manifest&)>& change_manifest, File& to) {
  v1::Manifest manifest = honest.manifest();
  DatabaseWriter writer(to, {}, manifest.batch().keys());
  const uint64_t size = manifest.slot_size();
  for (uint64_t i = 0; i < manifest.slot_count(); ++i) {
    Bytes contents = honest.slots().slice(i * size, contents_bytes(manifest)).all();
    if (i == slot) change_slot(contents);
    writer.add(contents, true);
  }
  change_manifest(manifest);
  writer.finish(manifest, honest.catalog().all(), honest.update_data());
}

}  // namespace blindfetch::testing
