#include "sources/xml/file_choice.h"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "sources/baseline/file_names.h"
#include "sources/xml/content.h"
#include "sources/xml/trimmed.h"

namespace mwhist::sources::xml {
namespace {

constexpr std::size_t kStartBytes = std::size_t{16} << 10;
constexpr std::size_t kFilesNamed = 3;

// The ASCII of a file's start, whatever its encoding, in lower case.
std::string Gist(std::string_view start) {
  std::string ascii(start.substr(0, kStartBytes));
  std::erase_if(ascii, [](unsigned char c) { return c == 0 || c > 127; });
  return LowerCase(Trimmed(ascii));
}

bool IsNamedAsXml(const std::filesystem::path& file) {
  return LowerCase(file.filename().string()).contains(".xml");
}

enum class Kind : std::uint8_t {
  kDump,
  kOtherXml,  // Such as the Internet Archive's descriptions of its items.
  kDamaged,   // Named as XML, but not that. Reading it gives the cause.
  kOtherForm,
  kOther,
};

Kind KindOf(io::InputFile& file, const Runtime& runtime) {
  const bool is_named = IsNamedAsXml(file.path);
  if (!is_named && !file.is_pipe && IsNamedAsData(file.path)) return Kind::kOtherForm;
  Kind kind = is_named ? Kind::kDamaged : Kind::kOther;
  const auto look = [&](const std::string& name, const NextChunk& next) {
    const std::string start = next();
    const std::string gist = Gist(start);
    if (IsDump(name, start)) {
      kind = Kind::kDump;
    } else if (is_named && gist.starts_with('<') && !gist.contains("<html")) {
      kind = Kind::kOtherXml;
    } else if (gist.starts_with("par1") || gist.contains("\trevision\t")) {
      kind = Kind::kOtherForm;
    }
    return kind != Kind::kDump;
  };
  try {
    io::LookAhead(file, [&] { ReadContent(file, {.memory_limit = runtime.memory_limit}, look); });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadInput || file.is_pipe) throw;
    if (file.path.ends_with(".7z")) return Kind::kDamaged;
  }
  return kind;
}

}  // namespace

bool IsDump(std::string_view name, std::string_view start) {
  const std::string gist = Gist(start);
  return !name.ends_with(".desc") && gist.starts_with('<') &&
         (gist.contains("<mediawiki") || gist.contains(":mediawiki "));
}

std::vector<io::InputFile> ChooseDumps(BaselineRequest& request, const Runtime& runtime) {
  std::string unfinished;
  std::vector<io::InputFile> dumps;
  std::vector<io::InputFile> damaged;
  std::vector<std::string> other_forms;
  std::vector<std::string> passed_over;
  for (io::InputFile& file : io::ListInputFiles(request.paths, [&](const std::string& path) {
         if (io::IsUnfinished(path)) unfinished = path;
         return !io::IsUnfinished(path);
       })) {
    const bool is_given = std::ranges::contains(request.paths, file.path);
    if (!is_given && (IsCompanionFile(file.path) || file.path.ends_with(".desc"))) continue;
    const Kind kind = KindOf(file, runtime);
    if (file.is_pipe) request.pipes.push_back(file);
    if (kind == Kind::kDump || (is_given && (kind == Kind::kOtherXml || kind == Kind::kDamaged))) {
      dumps.push_back(file);
    } else if (kind == Kind::kOtherForm) {
      other_forms.push_back(file.name());
    } else if (kind == Kind::kDamaged || (is_given && file.is_pipe)) {
      damaged.push_back(file);
    } else {
      passed_over.push_back(file.name());
    }
  }
  if (!unfinished.empty() && (!dumps.empty() || IsNamedAsXml(unfinished))) {
    throw NotYet(
        "{} shows that a dump is still being written; nothing was published. Try again when that "
        "has ended, or remove it if it is left over",
        unfinished);
  }
  if (dumps.empty()) return {};
  if (!other_forms.empty()) {
    throw BadInput("{} is an XML dump and {} is not; give a snapshot in one form",
                   dumps.front().name(), other_forms.front());
  }
  if (!passed_over.empty()) {
    runtime.reporter->Warn(
        fmt::format("passed over, as no XML dump: {}", ListSome(passed_over, kFilesNamed)));
  }
  dumps.append_range(damaged);
  std::ranges::stable_sort(dumps, std::greater(), &io::InputFile::size);
  return dumps;
}

}  // namespace mwhist::sources::xml
