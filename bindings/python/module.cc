// blindfetch._native: a Session for the Python package, which gives its results their final form.
#include <nanobind/nanobind.h>

#include "client/api/session.h"
#include "rpc/quiet_grpc.h"

namespace blindfetch::api {
namespace {

namespace nb = nanobind;

std::string from_python(nb::handle bytes) {
  const auto held = nb::cast<nb::bytes>(bytes);
  return {held.c_str(), held.size()};
}

nb::bytes to_python(const std::string& bytes) { return nb::bytes(bytes.data(), bytes.size()); }

nb::list to_python(const std::vector<std::string>& items) {
  nb::list list;
  for (const std::string& item : items) list.append(to_python(item));
  return list;
}

nb::dict to_python(const KeyOutcome& key) {
  nb::dict result;
  nb::list records;
  for (const Record& record : key.records) records.append(to_python(record));
  result["error"] = to_python(key.error);
  result["found"] = key.found;
  result["records"] = records;
  result["too_many"] = key.too_many;
  result["more_after"] = key.more_after ? nb::object(to_python(*key.more_after)) : nb::none();
  result["data"] = to_python(key.bytes);
  result["count"] = key.count;
  result["proof"] = nb::none();
  if (const std::optional<InclusionProof>& proof = key.proof) {
    result["proof"] = nb::make_tuple(proof->leaf_index, proof->tree_size,
                                     to_python(proof->leaf_hash), to_python(proof->path));
  }
  return result;
}

nb::dict to_python(const Outcome& outcome) {
  nb::dict result;
  nb::list keys;
  for (const KeyOutcome& key : outcome.keys) keys.append(to_python(key));
  nb::list entries;
  for (const ListEntry& entry : outcome.entries) {
    entries.append(nb::make_tuple(to_python(entry.name), entry.size));
  }
  result["keys"] = keys;
  result["warnings"] = to_python(outcome.warnings);
  result["entries"] = entries;
  result["columns"] = to_python(outcome.columns);
  result["has_json_records"] = outcome.has_json_records;
  result["failure"] = nb::none();
  if (const std::optional<Error>& failure = outcome.failure) {
    result["failure"] = nb::make_tuple(exit_code(failure->kind()), failure->what());
  }
  return result;
}

// Does the work without the GIL, and raises any failure of its own as the package's exception.
template <class Work>
auto without_gil(const Work& work) {
  try {
    const nb::gil_scoped_release release;
    return work();
  } catch (const nb::python_error&) {
    throw;
  } catch (const std::exception&) {
    const ClientError error = current_client_error();
    const nb::object raised = nb::module_::import_("blindfetch._errors")
                                  .attr("error_for")(static_cast<int>(error.kind()), error.what());
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
    throw nb::python_error();
  }
}

void start_session(Session* session, const nb::list& options) {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const nb::handle pair : options)
    pairs.emplace_back(from_python(pair[0]), from_python(pair[1]));
  without_gil([&] {
    Settings settings;
    for (const auto& [name, value] : pairs) settings.set(name, value);
    return new (session) Session(settings, Session::Use::kMany);
  });
}

nb::dict run_request(Session& session, nb::handle given, nb::handle check) {
  const auto text = [&](const char* name) { return from_python(given.attr(name)); };
  Request request{.kind = nb::cast<Request::Kind>(given.attr("kind")),
                  .head = {text("root"), nb::cast<uint64_t>(given.attr("tree_size")),
                           text("checkpoint"), text("sth"), text("log_key")}};
  for (const nb::handle key : given.attr("keys")) request.keys.push_back(from_python(key));
  if (!given.attr("after").is_none()) request.after = text("after");
  const auto poll = [check] {
    const nb::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    check();
  };
  return to_python(without_gil([&] { return session.run(std::move(request), poll); }));
}

void define_module(const nb::module_& module) {
  quiet_grpc();
  nb::set_leak_warnings(false);  // a client may well be alive when the interpreter exits
  nb::enum_<Request::Kind>(module, "Kind")
      .value("RECORDS", Request::Kind::kRecords)
      .value("BYTES", Request::Kind::kBytes)
      .value("PREFIXES", Request::Kind::kPrefixes)
      .value("PASSWORDS", Request::Kind::kPasswords)
      .value("PROOFS", Request::Kind::kProofs)
      .value("LIST_FILES", Request::Kind::kListFiles)
      .value("LIST_PARTITIONS", Request::Kind::kListPartitions);
  nb::class_<Session>(module, "Session")
      .def("__init__", start_session)
      .def("run", run_request, nb::arg("request"), nb::arg("check"))
      .def("close", &Session::close);
}

}  // namespace
}  // namespace blindfetch::api

// NOLINTNEXTLINE(performance-unnecessary-value-param,misc-use-anonymous-namespace): the macro's own
NB_MODULE(_native, module) { blindfetch::api::define_module(module); }
