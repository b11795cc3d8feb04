// Gives JSON objects to a sink as records, whatever kind of file they come from.
#pragma once

#include "ingest/readers/table_import.h"

namespace blindfetch {

// Finds each object's key. The first object settles which members make it up.
class JsonRecords {
 public:
  // Both must outlive this.
  JsonRecords(const TableSource& source, const RecordSink& sink);

  // Takes the text of a record. Returns why it is not one, or else an empty string.
  std::string add(const std::string& record, uint64_t line);

  // Starts the sink if no record has.
  void finish();

 private:
  void start(const std::string& first);

  const TableSource& source_;
  const RecordSink& sink_;
  v1::TableLayout schema_;
  bool has_started_ = false;
};

}  // namespace blindfetch
