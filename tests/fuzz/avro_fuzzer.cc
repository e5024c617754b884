// A container file, or else a schema on one line and then a value, which mutates more freely.

#include "fuzzer.h"
#include "iceberg/spec/avro.h"
#include "iceberg/spec/compression.h"

namespace mwhist::fuzz {

void Try(std::string_view input) {
  namespace avro = iceberg::avro;
  if (input.starts_with("Obj")) {
    avro::FileReader(input).ForEachRecord(
        [](avro::Decoder& in, const avro::Node& record) { in.Skip(record); });
    return;
  }
  const std::string_view first_line = input.substr(0, input.find('\n'));
  const std::string_view rest = input.substr(std::min(input.size(), first_line.size() + 1));
  if (first_line.starts_with('{')) {
    avro::Decoder(rest).Skip(avro::ParseSchema(first_line));
  } else {
    // The line names a codec.
    constexpr std::size_t kLimit = 1 << 16;
    Require(iceberg::Decompress(first_line, rest, kLimit).size() <= kLimit);
  }
}

}  // namespace mwhist::fuzz
