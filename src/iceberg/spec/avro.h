#pragma once

// As much of Avro as Iceberg's manifests need. Values are decoded straight into their destination,
// led by the file's own schema. Damaged input throws Corrupt; it cannot exhaust the stack or the
// memory.

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace mwhist::iceberg::avro {

enum class Kind : std::uint8_t {
  kNull,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kEnum,
  kFixed,
  kArray,
  kMap,
  kRecord,
  kUnion,
};

// One type of a schema.
struct Node {
  Kind kind = Kind::kNull;
  int field_id = -1;           // Iceberg's, if this is a record's field.
  std::int64_t size = 0;       // Of a fixed.
  std::vector<Node> children;  // Fields, branches, or the type of the items.
};

// Throws Unsupported for one that is valid, but could exhaust the stack or the memory.
Node ParseSchema(std::string_view json);

[[noreturn]] void ThrowDamaged(std::string_view what);

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  std::size_t remaining() const { return rest_.size(); }

  std::int64_t Long() {
    std::uint64_t zigzag = 0;
    for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<std::uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      zigzag |= (byte & std::uint64_t{0x7f}) << shift;
      if (byte < 0x80) return static_cast<std::int64_t>((zigzag >> 1) ^ -(zigzag & 1));
    }
    ThrowDamaged("a number is cut off");
  }

  std::string_view Take(std::int64_t size) {
    if (static_cast<std::uint64_t>(size) > rest_.size()) ThrowDamaged("a value is cut off");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view Bytes() { return Take(Long()); }

  // These throw unless `type` is of a fitting kind.
  std::int64_t Long(const Node& type) {
    if (type.kind != Kind::kInt && type.kind != Kind::kLong) ThrowDamaged("a number was expected");
    return Long();
  }
  std::string_view Bytes(const Node& type) {
    if (type.kind == Kind::kBytes || type.kind == Kind::kString) return Bytes();
    if (type.kind != Kind::kFixed) ThrowDamaged("text or bytes were expected");
    return Take(type.size);
  }
  int Int(const Node& type);
  bool Boolean(const Node& type);
  double Double(const Node& type);

  // Reads a union's choice. Returns the type of the value that follows, or null for a NULL.
  const Node* Present(const Node& type) {
    const Node* chosen = &type;
    if (type.kind == Kind::kUnion) {
      const auto branch = static_cast<std::uint64_t>(Long());
      if (branch >= type.children.size()) ThrowDamaged("a union has no such branch");
      chosen = &type.children[branch];
    }
    return chosen->kind == Kind::kNull ? nullptr : chosen;
  }

  // Calls `read(field id, type)` for each field that is not NULL. It must consume the value.
  template <typename Read>
  void Fields(const Node& record, Read read) {
    if (record.kind != Kind::kRecord) ThrowDamaged("a record was expected");
    for (const Node& field : record.children) {
      if (const Node* type = Present(field)) read(field.field_id, *type);
    }
  }

  // Calls `read(type)` for each item of an array. It must consume the item.
  template <typename Read>
  void Items(const Node& array, Read read) {
    if (array.kind != Kind::kArray) ThrowDamaged("an array was expected");
    while (std::int64_t count = BlockCount()) {
      for (; count > 0; --count) read(array.children.front());
    }
  }

  // The number of items in an array's or map's next block; 0 at the end.
  std::int64_t BlockCount();
  void Skip(const Node& type);

 private:
  std::string_view rest_;
};

class Encoder {
 public:
  void Long(std::int64_t number) {
    auto zigzag = (static_cast<std::uint64_t>(number) << 1) ^ (number >> 63);
    for (; zigzag >= 0x80; zigzag >>= 7) bytes_ += static_cast<char>(zigzag | 0x80);
    bytes_ += static_cast<char>(zigzag);
  }
  void Raw(std::string_view bytes) { bytes_ += bytes; }
  void Bytes(std::string_view bytes) {
    Long(std::ssize(bytes));
    Raw(bytes);
  }
  void Boolean(bool value) { bytes_ += static_cast<char>(value); }

  // Chooses a branch of `["null", T]`. Returns whether the value must follow.
  bool Present(bool present) {
    Long(present ? 1 : 0);
    return present;
  }

  std::string& bytes() { return bytes_; }

 private:
  std::string bytes_;
};

using Header = std::map<std::string, std::string, std::less<>>;

// An object container file. The bytes must outlive the reader.
class FileReader {
 public:
  explicit FileReader(std::string_view bytes);

  const Header& header() const { return header_; }

  // Calls `read` for each record, which it must consume.
  void ForEachRecord(const std::function<void(Decoder&, const Node&)>& read) const;

 private:
  Decoder blocks_;
  Header header_;
  Node schema_;
  std::string_view marker_;
};

class FileWriter {
 public:
  FileWriter(std::string schema_json, Header header);

  // Where to encode one more record.
  Encoder& NewRecord();
  // The file's size so far, short of at most one block.
  std::int64_t size() { return std::ssize(file_.bytes()); }
  std::string Finish() &&;

 private:
  void FlushBlock();

  Encoder file_;
  Encoder block_;
  std::int64_t records_in_block_ = 0;
};

}  // namespace mwhist::iceberg::avro
