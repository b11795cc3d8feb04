#include "server/catalog_stream.h"

#include "schemes/api/file_reply.h"

namespace blindfetch {
namespace {

class CatalogStream final : public StreamCall {
 public:
  explicit CatalogStream(GrpcService& methods) : StreamCall(methods, "Catalog") {}

 private:
  void request(void* tag) override {
    methods_.RequestCatalog(&context_, &request_, &writer_, loop().queue(), loop().queue(), tag);
  }

  std::unique_ptr<StreamCall> successor() const override { return make_catalog_stream(methods_); }
  void on_written() override { part_ = {}; }
  void release(const grpc::Status& /*outcome*/) override { catalog_ = nullptr; }
  void finish(const grpc::Status& status, void* tag) override { writer_.Finish(status, tag); }

  bool serve(Clock::time_point now) override {
    if (!catalog_) {
      const DatabaseRegistry& registry = service_.registry();
      catalog_ = std::make_unique<FileReply>(registry.batcher(),
                                             registry.catalog(std::exchange(request_, {})));
    }
    if (is_pending(Operation::kWrite)) return false;
    if (sent_ == catalog_->size()) {
      end_with(grpc::Status::OK);
    } else if (std::optional<SharedBytes> part = catalog_->poll_part(waker())) {
      part_ = std::move(*part);
      sent_ += part_.size();
      v1::CatalogResponse response;
      response.set_data(std::string(text_of(part_)));
      note_progress(now);
      writer_.Write(response, begin(Operation::kWrite));
    }
    return false;
  }

  v1::CatalogRequest request_;
  grpc::ServerAsyncWriter<v1::CatalogResponse> writer_{&context_};
  std::unique_ptr<Reply> catalog_;
  SharedBytes part_;  // holds its room in the queue while it is written
  uint64_t sent_ = 0;
};

}  // namespace

std::unique_ptr<StreamCall> make_catalog_stream(GrpcService& methods) {
  return std::make_unique<CatalogStream>(methods);
}

}  // namespace blindfetch
