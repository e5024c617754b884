#include "iceberg/spec/avro.h"

#include <utility>

#include "base/error.h"
#include "iceberg/spec/compression.h"

namespace mwhist::iceberg::avro {
namespace {

constexpr std::string_view kMagic = "Obj\x01";
// Readers find blocks by their sizes, and nothing splits a manifest, so one marker serves all
// files.
constexpr std::string_view kMarker =
    "\x9d\x3a\xe1\x57\xc4\x0b\x72\xf8\x26\xb9\x6e\xd3\x81\x4f\xaa\x15";
constexpr std::size_t kBlockBytes = 256 << 10;

}  // namespace

void ThrowDamaged(std::string_view what) { throw Corrupt("damaged Avro: {}", what); }

int Decoder::Int(const Node& type) {
  const std::int64_t number = Long(type);
  if (!std::in_range<int>(number)) ThrowDamaged("a number is out of range");
  return static_cast<int>(number);
}

bool Decoder::Boolean(const Node& type) {
  if (type.kind != Kind::kBoolean) ThrowDamaged("a boolean was expected");
  return Take(1).front() != 0;
}

double Decoder::Double(const Node& type) {
  const auto read = [&](auto number) -> double {
    Take(sizeof number).copy(reinterpret_cast<char*>(&number), sizeof number);
    return number;
  };
  if (type.kind == Kind::kFloat) return read(float{});
  if (type.kind != Kind::kDouble) ThrowDamaged("a floating-point number was expected");
  return read(double{});
}

std::int64_t Decoder::BlockCount() {
  auto count = static_cast<std::uint64_t>(Long());
  if (static_cast<std::int64_t>(count) < 0) {
    count = -count;
    Long();  // The block's size in bytes.
  }
  if (count > rest_.size()) ThrowDamaged("a list is cut off");
  return static_cast<std::int64_t>(count);
}

void Decoder::Skip(const Node& type) {
  switch (type.kind) {
    case Kind::kNull:
      return;
    case Kind::kBoolean:
      Boolean(type);
      return;
    case Kind::kInt:
    case Kind::kLong:
    case Kind::kEnum:
      Long();
      return;
    case Kind::kFloat:
    case Kind::kDouble:
      Double(type);
      return;
    case Kind::kBytes:
    case Kind::kString:
    case Kind::kFixed:
      Bytes(type);
      return;
    case Kind::kArray:
    case Kind::kMap:
      while (std::int64_t count = BlockCount()) {
        for (; count > 0; --count) {
          if (type.kind == Kind::kMap) Bytes();
          Skip(type.children.front());
        }
      }
      return;
    case Kind::kRecord:
      for (const Node& field : type.children) Skip(field);
      return;
    case Kind::kUnion:
      if (const Node* chosen = Present(type)) Skip(*chosen);
      return;
  }
}

FileReader::FileReader(std::string_view bytes) : blocks_(bytes) {
  if (!bytes.starts_with(kMagic)) throw Corrupt("it is not an Avro file");
  blocks_.Take(kMagic.size());
  while (std::int64_t count = blocks_.BlockCount()) {
    for (; count > 0; --count) {
      const std::string key(blocks_.Bytes());
      header_[key] = blocks_.Bytes();
    }
  }
  marker_ = blocks_.Take(kMarker.size());
  header_.try_emplace("avro.codec", "null");
  schema_ = ParseSchema(header_["avro.schema"]);
}

void FileReader::ForEachRecord(const std::function<void(Decoder&, const Node&)>& read) const {
  std::size_t allowance = kMaxMetadataBytes;
  for (Decoder blocks = blocks_; blocks.remaining() > 0;) {
    const auto count = static_cast<std::uint64_t>(blocks.Long());
    const std::string_view packed = blocks.Bytes();
    if (blocks.Take(kMarker.size()) != marker_) ThrowDamaged("a block lacks its end marker");
    const std::string plain = Decompress(header_.at("avro.codec"), packed, allowance);
    allowance -= plain.size();
    if (count > plain.size()) ThrowDamaged("a block is cut off");
    Decoder records(plain);
    for (std::uint64_t i = 0; i < count; ++i) read(records, schema_);
    if (records.remaining() > 0) ThrowDamaged("a block holds more than its records");
  }
}

FileWriter::FileWriter(std::string schema_json, Header header) {
  header["avro.schema"] = std::move(schema_json);
  header["avro.codec"] = "deflate";
  file_.Raw(kMagic);
  file_.Long(std::ssize(header));
  for (const auto& [key, value] : header) {
    file_.Bytes(key);
    file_.Bytes(value);
  }
  file_.Long(0);
  file_.Raw(kMarker);
}

Encoder& FileWriter::NewRecord() {
  if (block_.bytes().size() >= kBlockBytes) FlushBlock();
  ++records_in_block_;
  return block_;
}

std::string FileWriter::Finish() && {
  if (records_in_block_ > 0) FlushBlock();
  return std::move(file_.bytes());
}

void FileWriter::FlushBlock() {
  file_.Long(std::exchange(records_in_block_, 0));
  file_.Bytes(Deflate(block_.bytes()));
  file_.Raw(kMarker);
  block_.bytes().clear();
}

}  // namespace mwhist::iceberg::avro
