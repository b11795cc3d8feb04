#include "proto/canonical.h"

#include <google/protobuf/descriptor.h>

#include <stdexcept>

#include "base/error.h"

namespace blindfetch {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

void append_sized(Bytes& to, ByteView bytes) {
  append_le<uint64_t>(to, bytes.size());
  append(to, bytes);
}

void append_value(Bytes& to, const Message& message, const FieldDescriptor* field, int index) {
  const auto& reflect = *message.GetReflection();
  const bool many = field->is_repeated();
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_UINT32:
      append_le<uint64_t>(to, many ? reflect.GetRepeatedUInt32(message, field, index)
                                   : reflect.GetUInt32(message, field));
      break;
    case FieldDescriptor::CPPTYPE_UINT64:
      append_le<uint64_t>(to, many ? reflect.GetRepeatedUInt64(message, field, index)
                                   : reflect.GetUInt64(message, field));
      break;
    case FieldDescriptor::CPPTYPE_BOOL:
      append_le(to, static_cast<uint64_t>(many ? reflect.GetRepeatedBool(message, field, index)
                                               : reflect.GetBool(message, field)));
      break;
    case FieldDescriptor::CPPTYPE_STRING:
      append_sized(to, bytes_of(many ? reflect.GetRepeatedString(message, field, index)
                                     : reflect.GetString(message, field)));
      break;
    case FieldDescriptor::CPPTYPE_MESSAGE:
      append_sized(to, canonical_encoding(many ? reflect.GetRepeatedMessage(message, field, index)
                                               : reflect.GetMessage(message, field)));
      break;
    default:
      throw std::logic_error(concat("no canonical encoding for ", field->full_name()));
  }
}

}  // namespace

Bytes canonical_encoding(const Message& message) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);  // sorted by number
  Bytes encoding;
  for (const FieldDescriptor* field : fields) {
    const int count = field->is_repeated() ? message.GetReflection()->FieldSize(message, field) : 1;
    for (int index = 0; index < count; ++index) {
      append_le(encoding, static_cast<uint32_t>(field->number()));
      append_value(encoding, message, field, index);
    }
  }
  return encoding;
}

}  // namespace blindfetch
