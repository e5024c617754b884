#include "sources/xml/xml_parser.h"

#include <expat.h>

#include <exception>
#include <memory>
#include <new>

#include "base/error.h"
#include "base/parallel.h"
#include "sources/limits.h"
#include "sources/xml/shared_document.h"

namespace mwhist::sources::xml {
namespace {

class Document {
 public:
  Document(const std::string& name, std::uint64_t first_line, ElementHandler& handler)
      : name_(name), first_line_(first_line), handler_(handler) {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), OnStart, OnEnd);
    XML_SetStartDoctypeDeclHandler(parser_.get(), OnDoctype);
    // So that what it holds back is one unfinished token.
    XML_SetReparseDeferralEnabled(parser_.get(), XML_FALSE);
  }

  // No bytes mean the end. Returns those that follow the document, if it has met any.
  std::string Parse(std::string_view bytes) {
    const bool is_sound = XML_Parse(parser_.get(), bytes.data(), static_cast<int>(bytes.size()),
                                    static_cast<int>(bytes.empty())) == XML_STATUS_OK;
    if (failure_) std::rethrow_exception(failure_);
    if (!is_sound) {
      std::string rest = has_ended_ ? Unparsed() : "";
      if (rest.empty()) throw Malformed(bytes.empty());
      return rest;
    }
    given_ += std::ssize(bytes);
    if (given_ - XML_GetCurrentByteIndex(parser_.get()) > std::int64_t{kMaxRecordBytes}) {
      throw At(fmt::format("a tag or a comment is longer than {} MiB, the limit; check the file",
                           kMaxRecordBytes >> 20));
    }
    return {};
  }

  std::uint64_t line() const { return first_line_ + XML_GetCurrentLineNumber(parser_.get()) - 1; }

  void SkipLines(std::uint64_t count) { first_line_ += count; }

 private:
  Error At(std::string_view message) const { return BadInput("{}:{}: {}", name_, line(), message); }

  std::string Unparsed() const {
    int offset = 0;
    int size = 0;
    const char* bytes = XML_GetInputContext(parser_.get(), &offset, &size);
    return bytes == nullptr ? std::string() : std::string(bytes + offset, bytes + size);
  }

  Error Malformed(bool is_at_end) const {
    const XML_Error code = XML_GetErrorCode(parser_.get());
    if (is_at_end) return At("the XML ends early, so the file is truncated; fetch it again");
    if (code == XML_ERROR_UNKNOWN_ENCODING || code == XML_ERROR_INCORRECT_ENCODING) {
      return At(fmt::format("{}; save the file as UTF-8, and declare that", XML_ErrorString(code)));
    }
    return At(fmt::format(
        "the XML is malformed at column {}: {}; mend it, save it as UTF-8, or fetch it again",
        XML_GetCurrentColumnNumber(parser_.get()) + 1, XML_ErrorString(code)));
  }

  // No exception may pass through expat.
  static void Guarded(void* data, auto work) {
    auto& self = *static_cast<Document*>(data);
    if (self.failure_) return;
    try {
      work(self);
      return;
    } catch (const Error& error) {
      self.failure_ = error.kind() == ErrorKind::kBadInput
                          ? std::make_exception_ptr(self.At(error.what()))
                          : std::current_exception();
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    XML_StopParser(self.parser_.get(), XML_FALSE);
  }

  static void OnStart(void* data, const char* tag, const char** attributes) {
    Guarded(data, [&](Document& self) {
      if (++self.depth_ > kMaxNesting) {
        throw BadInput("elements are nested more than {} deep, the limit; check the file",
                       kMaxNesting);
      }
      std::string_view name = tag;
      if (self.depth_ == 1) self.prefix_ = name.substr(0, name.find(':') + 1);
      if (name.starts_with(self.prefix_)) name.remove_prefix(self.prefix_.size());
      const bool wants_text = self.handler_.Start(name, Attributes(attributes));
      XML_SetCharacterDataHandler(self.parser_.get(), wants_text ? OnText : nullptr);
    });
  }

  static void OnText(void* data, const char* text, int size) {
    Guarded(data,
            [&](Document& self) { self.handler_.Text({text, static_cast<std::size_t>(size)}); });
  }

  static void OnEnd(void* data, const char* /*tag*/) {
    Guarded(data, [](Document& self) {
      XML_SetCharacterDataHandler(self.parser_.get(), nullptr);
      self.has_ended_ = --self.depth_ == 0;
      self.handler_.End();
    });
  }

  static void OnDoctype(void* data, const char* /*name*/, const char* /*system_id*/,
                        const char* /*public_id*/, int /*has_subset*/) {
    Guarded(data, [](Document&) {
      throw BadInput(
          "a DOCTYPE is refused, as its entities could expand without limit. No MediaWiki dump "
          "has one: check the file, or remove it");
    });
  }

  const std::string& name_;
  std::uint64_t first_line_;
  ElementHandler& handler_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate(nullptr),
                                                                       XML_ParserFree};
  std::exception_ptr failure_;
  std::string prefix_;  // The root's.
  std::int64_t given_ = 0;
  int depth_ = 0;
  bool has_ended_ = false;
};

void ParseShare(const std::string& name, SharedDocument& shared, ElementHandler& handler) {
  // Small steps bound what is copied where one document follows another.
  constexpr std::size_t kStepBytes = std::size_t{128} << 10;
  auto document = std::make_unique<Document>(name, 1, handler);
  shared.Share([&](std::string_view piece, std::uint64_t skipped_lines) {
    if (piece.empty() && !document->Parse({}).empty()) {
      throw BadInput("{}:{}: something unfinished follows the XML; fetch the file again", name,
                     document->line());
    }
    document->SkipLines(skipped_lines);
    for (std::size_t at = 0; at < piece.size(); at += kStepBytes) {
      for (std::string rest = document->Parse(piece.substr(at, kStepBytes)); !rest.empty();
           rest = document->Parse(rest)) {
        document = std::make_unique<Document>(name, document->line(), handler);
      }
    }
  });
}

}  // namespace

void ParseXml(const std::string& name, const NextChunk& next,
              std::span<const std::unique_ptr<ElementHandler>> handlers) {
  SharedDocument shared(next);
  ParallelFor(static_cast<int>(handlers.size()), handlers.size(),
              [&](std::size_t i) { ParseShare(name, shared, *handlers[i]); });
}

}  // namespace mwhist::sources::xml
