// Finds a table's records in its slots.
#pragma once

#include "layouts/hiding/reader.h"
#include "layouts/table/stored_records.h"

namespace blindfetch::table {

class SlotReader {
 public:
  // Throws as `open_layout` does.
  explicit SlotReader(const v1::Manifest& manifest);

  const StoredRecords& stored() const { return stored_; }

  // These do as those of Layout. The key is in its normal form.
  void set_catalog(ByteView catalog);
  void set_outputs(const std::shared_ptr<const hiding::Outputs>& outputs);
  uint64_t locate(std::string_view key) const;
  void check_slots(const ByteSource& contents) const;

  // Calls `visit` for every whole record in the contents of some consecutive slots, in their order.
  // Throws kVerification if they are malformed. It finds none that are hidden.
  void for_each_record(const ByteSource& contents, const RecordVisitor& visit) const;

  // Calls `visit` for the records of one key.
  void for_each_record_of(std::string_view key, const ByteSource& contents,
                          const std::function<void(StoredCells)>& visit) const;

  // Returns a key's records as the input had them: none for a tombstone, and nothing at all if the
  // key is not there.
  std::optional<std::vector<Record>> records_of(std::string_view key,
                                                const ByteSource& contents) const;

 private:
  void for_each_hidden_record(std::string_view key, ByteView records,
                              const std::function<void(StoredCells)>& visit) const;

  v1::Manifest manifest_;
  StoredRecords stored_;
  uint64_t capacity_;
  std::vector<uint64_t> first_hashes_;  // of each slot but the first, in a packed table
  std::optional<hiding::Reader> hidden_;
};

}  // namespace blindfetch::table
