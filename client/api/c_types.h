// Between the types of blindfetch/blindfetch.h and the project's own.
#pragma once

#include "client/api/operation.h"
#include "client/api/settings.h"
#include "client/include/blindfetch/blindfetch.h"

struct blindfetch_options : blindfetch::api::Settings {};

namespace blindfetch::api::c {

// Does the work, and returns what it throws as an error, or else null.
blindfetch_error* guarded(const std::function<void()>& work) noexcept;

// Returns what an argument points to. Throws kInput, with its name, if it is null.
template <class Value>
Value& given(Value* argument, std::string_view name) {
  if (argument == nullptr) fail(ErrorKind::kInput, name, " is NULL");
  return *argument;
}

// These throw kInput for a null pointer that has a size, and the second for an unknown kind.
std::string_view view_of(const blindfetch_bytes& bytes);
Request request_of(const blindfetch_request& request);

// Sets `results` to the outcome, and then throws its failure if it has one.
void give(Outcome outcome, blindfetch_results*& results);

}  // namespace blindfetch::api::c
