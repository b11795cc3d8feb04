// Says what the C++ core makes of some cases, so that the web module can be held to the same. It
// reads a JSON array of them, and prints an array of results. null stands for a refusal.
#include <utf8proc.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "blindfetch/v1/head.pb.h"
#include "blindfetch/v1/lwe.pb.h"
#include "client/core/password.h"
#include "layouts/keys/key_rules.h"
#include "layouts/keys/ranges.h"
#include "proto/canonical.h"
#include "schemes/lwe/params.h"

namespace blindfetch {
namespace {

using Json = nlohmann::json;
using google::protobuf::FieldDescriptor;

Json key_answer(const Json& one) {
  v1::TableLayout table;
  for (int i = 0; i < one.value("parts", 0); ++i) table.add_key_parts(concat("part", i));
  table.set_has_national_numbers(one.value("national", false));
  const KeyRules rules(one["format"].get<std::string>(), table);
  const NormalKey normal = rules.of_text(one["key"].get<std::string>(), one.value("prefix", false));
  return normal.fault.empty() ? Json(normal.key) : Json();
}

Json point_answer(const Json& one) {
  const std::optional<Range> range = Range::of_value(one["point"].get<std::string>());
  return range ? Json::array({to_hex(bytes_of(range->start)), range->kind}) : Json();
}

Json shape_answer(const Json& one) try {
  const auto given = one["shape"].get<std::array<uint32_t, 7>>();
  v1::Manifest manifest;
  manifest.set_version(std::string(32, 'v'));
  manifest.set_slot_size(given[0]);
  manifest.set_slot_count(given[1]);
  manifest.set_slots_per_lookup(given[2]);
  v1::LweParameters offer;
  offer.set_degree(lwe::kDegree);
  for (const uint32_t prime : lwe::kPrimes) offer.add_primes(prime);
  offer.set_columns(given[3]);
  offer.set_overlap(given[4]);
  offer.set_levels(given[5]);
  offer.set_query_bits(given[6]);
  const lwe::Params params = lwe::Params::parse(manifest, offer.SerializeAsString());
  Json answer{params.rows(),        params.rows_per_lookup(), params.query_bytes(),
              params.reply_bytes(), params.preamble_bytes(),  params.queries_per_message(),
              params.window()};
  if (!one.value("polynomials", false)) return answer;
  answer.push_back(to_hex(sha256({bytes_of(lwe::key_polynomials(params, lwe::kPolyWords)),
                                  bytes_of(lwe::row_polynomials(params, 0, lwe::kPolyWords)),
                                  bytes_of(lwe::level_polynomials(params, lwe::kPolyWords))})));
  return answer;
} catch (const Error&) {
  return {};
}

// Sets every field, and of the layouts' details the one with this number.
void fill(google::protobuf::Message& message, int details) {
  const google::protobuf::Reflection& reflect = *message.GetReflection();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    if (field->containing_oneof() != nullptr && field->number() != details) continue;
    if (field->is_repeated()) {
      for (const char* text : {"", "\uFEFFtwo"}) reflect.AddString(&message, field, text);
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE) {
      google::protobuf::Message& inner = *reflect.MutableMessage(&message, field);
      if (details != 0) fill(inner, details);
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
      reflect.SetString(&message, field, std::string(field->name()));
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_BOOL) {
      reflect.SetBool(&message, field, true);
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_UINT32) {
      reflect.SetUInt32(&message, field, UINT32_MAX);
    } else {
      reflect.SetUInt64(&message, field, UINT64_MAX - static_cast<uint64_t>(i));
    }
  }
}

template <class Message>
Json filled_answer(int details) {
  Message message;
  fill(message, details);
  return Json::array(
      {to_hex(bytes_of(message.SerializeAsString())), to_hex(canonical_encoding(message))});
}

// Every character that this Unicode has, but those for private use.
Json characters() {
  Json all;
  for (int32_t code = 0; code < 0x110000; ++code) {
    const utf8proc_category_t category = utf8proc_category(code);
    if (category != UTF8PROC_CATEGORY_CN && category < UTF8PROC_CATEGORY_CS) all.push_back(code);
  }
  return all;
}

Json answer_to(const Json& one) {
  if (one.contains("key")) return key_answer(one);
  if (one.contains("point")) return point_answer(one);
  if (one.contains("shape")) return shape_answer(one);
  if (one.contains("manifest")) return filled_answer<v1::Manifest>(one["manifest"]);
  if (one.contains("head")) return filled_answer<v1::Head>(0);
  if (one.contains("characters")) return characters();
  return hash_password(one["password"].get<std::string>(), one["algorithm"].get<std::string>());
}

}  // namespace
}  // namespace blindfetch

int main() try {
  nlohmann::json answers = nlohmann::json::array();
  for (const nlohmann::json& one : nlohmann::json::parse(std::cin))
    answers.push_back(blindfetch::answer_to(one));
  std::cout << answers << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
