#include "sources/events/record_framer.h"

#include <algorithm>

#include "base/error.h"
#include "io/input_files.h"
#include "sources/events/sse.h"
#include "sources/limits.h"

namespace mwhist::sources {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

constexpr bool IsBlank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
constexpr bool IsSpace(char c) { return IsBlank(c) || c == '\n'; }

std::size_t SkipWhile(std::string_view text, std::size_t at, bool (*skips)(char)) {
  while (at < text.size() && skips(text[at])) ++at;
  return at;
}

std::string_view TrimEnd(std::string_view text) {
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

// The position of the quote that closes a string, or of the line's or the text's end.
std::size_t FindStringEnd(std::string_view text, std::size_t at) {
  for (; at < text.size() && text[at] != '"' && text[at] != '\n'; ++at) {
    if (text[at] == '\\' && at + 1 < text.size() && text[at + 1] != '\n') ++at;
  }
  return at;
}

// Finds the end of the object that a text starts with, by its brackets or, failing that, its
// layout.
class ObjectScanner {
 public:
  ObjectScanner(std::string_view text, bool at_end, std::size_t indent, bool in_array)
      : text_(text), at_end_(at_end), indent_(indent), line_indent_(indent), in_array_(in_array) {}

  // Returns the object's size, or 0 if that depends on text to come.
  std::size_t Scan() {
    std::int64_t depth = 0;
    for (std::size_t at = 0; at < text_.size();) {
      const char c = text_[at++];
      if (c == '\n') {
        const std::size_t next = SkipWhile(text_, at, IsSpace);
        if (next == text_.size()) return at_end_ ? TrimEnd(text_).size() : 0;
        line_indent_ = next - text_.rfind('\n', next) - 1;
        if (!Continues(text_[next])) return TrimEnd(text_.substr(0, at)).size();
        is_one_line_ = false;
        at = next;
      } else if (is_damaged_) {
        at = std::min(text_.find('\n', at), text_.size());
      } else if (c == '"') {
        at = FindStringEnd(text_, at);
        is_damaged_ = at < text_.size() && text_[at] == '\n';
        if (!is_damaged_) ++at;
      } else if (c == '{' || c == '[') {
        ++depth;
      } else if ((c == '}' || c == ']') && --depth == 0) {
        const std::optional<bool> ends = EndsAt(at);
        if (!ends) return 0;
        if (*ends) return at;
        is_damaged_ = true;
      }
    }
    is_cut_off_ = at_end_ && !is_damaged_;
    return at_end_ ? TrimEnd(text_).size() : 0;
  }

  bool is_cut_off() const { return is_cut_off_; }

 private:
  // Whether the line that starts with `first` belongs to the object.
  bool Continues(char first) const {
    if (line_indent_ > indent_) return true;
    if (first == ']') return !in_array_ || (line_indent_ == indent_ && !is_one_line_);
    return first == '"' || first == '}' || first == ',';
  }

  // Brackets also balance too early, where one is lost. What follows them tells.
  std::optional<bool> EndsAt(std::size_t at) const {
    const auto skips = line_indent_ > indent_ ? IsSpace : IsBlank;
    std::size_t next = SkipWhile(text_, at, skips);
    const bool has_comma = next < text_.size() && text_[next] == ',';
    if (has_comma) next = SkipWhile(text_, next + 1, skips);
    // A file that was appended may start with a byte-order mark.
    if (text_.substr(next).starts_with(io::kByteOrderMark)) {
      next = SkipWhile(text_, next + io::kByteOrderMark.size(), IsBlank);
    }
    if (!at_end_ && text_.size() - next < io::kByteOrderMark.size()) return std::nullopt;
    if (next == text_.size()) return true;

    const char c = text_[next];
    if (c == '"' || c == '}') return false;
    return c == '\n' || c == '{' || text_.substr(at, next - at).contains('\n') ||
           (in_array_ && (has_comma || c == ']'));
  }

  std::string_view text_;
  bool at_end_;
  std::size_t indent_;
  std::size_t line_indent_;
  bool in_array_;
  bool is_one_line_ = true;
  bool is_damaged_ = false;
  bool is_cut_off_ = false;
};

}  // namespace

std::size_t RecordFramer::Split(std::string_view text, bool at_end, FramedRecords& out) {
  std::size_t done = 0;
  while (done < text.size()) {
    const char c = text[done];
    if (c == '\n') {
      in_http_headers_ = in_http_headers_ && !in_indent_;
      ++line_;
      indent_ = 0;
      in_indent_ = true;
      ++done;
    } else if (IsBlank(c)) {
      if (in_indent_) ++indent_;
      ++done;
    } else if (const std::size_t size = TakeNext(text.substr(done), at_end, out); size > 0) {
      CheckSize(size);
      done += size;
    } else {
      break;
    }
  }
  CheckSize(text.size() - done);
  if (at_end && array_line_) {
    throw BadInput(
        "{}:{}: the array that starts here never ends, so the file is truncated or "
        "corrupt; fetch it again",
        file_name_, *array_line_);
  }
  return done;
}

std::vector<Record> RecordFramer::SplitLine(const Record& line) {
  std::vector<Record> records;
  for (std::string_view rest = line.text; !rest.empty();) {
    const std::size_t size = ObjectScanner(rest, /*at_end=*/true, 0, /*in_array=*/false).Scan();
    records.push_back({.text = rest.substr(0, size), .line = line.line});
    // Only separators lie between objects.
    rest.remove_prefix(std::min(rest.find('{', size), rest.size()));
  }
  return records;
}

std::size_t RecordFramer::TakeNext(std::string_view text, bool at_end, FramedRecords& out) {
  if (text.starts_with(io::kByteOrderMark)) return io::kByteOrderMark.size();
  if (text[0] == '{') return TakeObject(text, at_end, out);
  if (text[0] == '[' && !array_line_) {
    const std::size_t next = SkipWhile(text, 1, IsSpace);
    if (next == text.size() && !at_end) return 0;
    if (next < text.size() && text[next] != '{' && text[next] != ']') {
      return TakeOther(text, at_end, out);
    }
    array_line_ = line_;
  } else if (text[0] == ']' && array_line_) {
    array_line_.reset();
  } else if (text[0] != ',' || (in_indent_ && !array_line_)) {
    return TakeOther(text, at_end, out);
  }
  in_indent_ = false;
  return 1;
}

std::size_t RecordFramer::TakeObject(std::string_view text, bool at_end, FramedRecords& out) {
  in_http_headers_ = false;
  // One thread frames for all, so JSON lines are found by their line breaks alone.
  if (in_indent_ && indent_ == 0 && !array_line_) {
    const std::size_t end = text.find('\n');
    if (end != kNone && text.substr(end + 1).starts_with('{')) {
      in_indent_ = false;
      out.records.push_back({TrimEnd(text.substr(0, end)), line_, Record::Kind::kUnscannedLine});
      return end;
    }
  }
  ObjectScanner scanner(text, at_end, indent_, array_line_.has_value());
  const std::string_view object = text.substr(0, scanner.Scan());
  if (object.empty()) return 0;
  CheckSize(object.size());
  if (scanner.is_cut_off()) {
    throw BadInput(
        "{}:{}: the file ends within this record, so it is truncated; fetch it again, or "
        "add a line break to have the record rejected and the others read",
        file_name_, line_);
  }
  out.records.push_back({.text = object, .line = line_});
  if (const std::size_t last_break = object.rfind('\n'); last_break != kNone) {
    line_ += std::ranges::count(object, '\n');
    indent_ = SkipWhile(object, last_break + 1, IsBlank) - last_break - 1;
  }
  in_indent_ = false;
  return object.size();
}

std::size_t RecordFramer::TakeOther(std::string_view text, bool at_end, FramedRecords& out) {
  const std::size_t end = array_line_ ? text.find_first_of(",]\n") : text.find('\n');
  if (end == kNone && !at_end) return 0;
  const std::string_view line = TrimEnd(text.substr(0, end));
  if (in_indent_ && !array_line_) {
    // `curl -i` saves the response's headers.
    in_http_headers_ = line.starts_with("HTTP/") || (in_http_headers_ && line.contains(':'));
    // A JSON line that has lost its start may look like a comment.
    const bool is_tail = line.starts_with(':') && line.ends_with('}');
    if (!in_http_headers_ && !is_tail && IsSseLine(line) && (seen_frame_ || line.contains(':'))) {
      if (const std::size_t size = TakeFrame(text, at_end, out); size != kNone) return size;
    }
  }
  if (!in_http_headers_) out.records.push_back({.text = line, .line = line_});
  in_indent_ = false;
  return line.size();
}

// Returns kNone if the text starts with no frame after all.
std::size_t RecordFramer::TakeFrame(std::string_view text, bool at_end, FramedRecords& out) {
  std::string joined;
  const std::optional<SseFrame> frame = ReadSseFrame(text, at_end, joined);
  if (!frame) return 0;
  if (frame->size == 0) return kNone;
  CheckSize(frame->size);
  Record record = {.text = frame->data, .line = line_ + frame->data_line};
  if (frame->is_cut) record.kind = Record::Kind::kCutFrame;
  if (frame->type == "error") record.kind = Record::Kind::kErrorFrame;
  if (!joined.empty()) {
    const std::string& kept = out.joined.emplace_back(joined + std::string(kRecordPadding, ' '));
    record.text = std::string_view(kept).substr(0, joined.size());
  }
  if (!record.text.empty()) out.records.push_back(record);
  const std::string_view lines = text.substr(0, frame->size);
  for (std::size_t at = lines.find('\n'); at != kNone; at = lines.find('\n', at + 1)) ++line_;
  indent_ = 0;
  seen_frame_ = true;
  return frame->size;
}

void RecordFramer::CheckSize(std::size_t size) const {
  if (size <= kMaxRecordBytes) return;
  throw BadInput(
      "{}:{}: the record is over {} MiB, the limit; remove it, or check that this is a "
      "file of JSON records",
      file_name_, line_, kMaxRecordBytes >> 20);
}

}  // namespace mwhist::sources
