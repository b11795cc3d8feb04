// The stream's own thread reads the file and waits for the client, so neither holds up gRPC's.
#include "server/catalog_stream.h"

#include <future>
#include <thread>

#include "rpc/framing.h"

namespace blindfetch {
namespace {

class CatalogStream final : public CatalogReactor {
 public:
  CatalogStream(StreamContext stream_context, ByteSource catalog)
      : stream_context_(std::move(stream_context)), catalog_(std::move(catalog)) {}

  static CatalogStream* start(const std::shared_ptr<CatalogStream>& stream) {
    std::thread([stream] {
      stream->self_ = stream;
      const grpc::Status status = stream->write_all();
      stream->stream_context_.metrics.count_call("Catalog", status);
      stream->stream_context_.place = {};
      stream->Finish(status);
    }).detach();
    return stream.get();
  }

  void OnWriteDone(bool ok) override { std::promise<bool>(std::move(written_)).set_value(ok); }
  void OnDone() override { const std::shared_ptr<CatalogStream> last = std::move(self_); }

 private:
  grpc::Status write_all() {
    const ByteSource catalog = std::move(catalog_);
    try {
      for (uint64_t offset = 0; offset < catalog.size; offset += kFrameBytes) {
        std::string& data = *response_.mutable_data();
        data.resize(std::min<uint64_t>(kFrameBytes, catalog.size - offset));
        catalog.read(offset, writable_bytes_of(data));
        written_ = {};
        std::future<bool> written = written_.get_future();
        StartWrite(&response_);
        if (written.wait_for(stream_context_.limits.idle) != std::future_status::ready) {
          stream_context_.context.TryCancel();
        }
        if (!written.get()) return grpc::Status::CANCELLED;
      }
    } catch (const std::exception&) {
      return stream_context_.metrics.failure();
    }
    return grpc::Status::OK;
  }

  StreamContext stream_context_;
  ByteSource catalog_;
  std::shared_ptr<CatalogStream> self_;  // gRPC's reference; the writing thread holds the other
  v1::CatalogResponse response_;
  std::promise<bool> written_;
};

}  // namespace

CatalogReactor* start_catalog_stream(StreamContext stream_context, ByteSource catalog) {
  return CatalogStream::start(
      std::make_shared<CatalogStream>(std::move(stream_context), std::move(catalog)));
}

}  // namespace blindfetch
