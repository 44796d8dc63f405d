#include "record/container/run_command.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"

namespace warpglass::record {
namespace {

using Engine = RunCommand::Engine;

// Only where the options end tells the image from an option's value. Each list is the shorter kind for its engines.
constexpr std::string_view kDockerFlags =
    " -D -P -d -i -q -r -t --debug --detach --disable-content-trust --env-host --help --http-proxy --init "
    "--interactive --no-healthcheck --no-hostname --no-hosts --noout --oom-kill-disable --passwd --privileged "
    "--publish-all --quiet --read-only --read-only-tmpfs --remote --replace --rm --rmi --rootfs --sig-proxy --syslog "
    "--tls --tls-verify --tlsverify --transient-store --tty --unsetenv-all --use-api-socket ";
constexpr std::string_view kApptainerValues =
    " -B -H -S -W -o --add-caps --app --apply-cgroups --arch --authfile --bind --blkio-weight --blkio-weight-device "
    "--cdi-dirs --config --cpu-shares --cpus --cpuset-cpus --cpuset-mems --cwd --data --device --dmtcp-launch "
    "--dmtcp-restart --dns --docker-host --docker-password --docker-username --drop-caps --env --env-file --fusemount "
    "--home --hostname --memory --memory-reservation --memory-swap --mount --netns-path --network --network-args "
    "--no-mount --overlay --pem-path --pids-limit --platform --pwd --runscript-timeout --scratch --security --tmpdir "
    "--vm-cpu --vm-ip --vm-ram --workdir ";

bool is_in(std::string_view list, const std::string& name) { return list.find(' ' + name + ' ') != list.npos; }

std::optional<Engine> engine_named(const std::string& word) {
  const std::string name = std::filesystem::path(word).filename();
  if (name == "docker") return Engine::kDocker;
  if (name == "podman") return Engine::kPodman;
  if (name == "apptainer" || name == "singularity") return Engine::kApptainer;
  return std::nullopt;
}

bool takes_value(Engine engine, const std::string& name) {
  return engine == Engine::kApptainer ? is_in(kApptainerValues, name) : !is_in(kDockerFlags, name);
}

bool is_option(const std::string& word) { return word.size() > 1 && word[0] == '-' && word != "--"; }

// Reads the word at `at`, which may hold several short options, and any value after it.
void read_option(Engine engine, const Words& words, size_t& at, std::vector<RunCommand::Option>& options) {
  const std::string& word = words[at++];
  const bool is_long = word[1] == '-';
  for (size_t next = 1; next < word.size();) {
    const size_t end = is_long ? std::min(word.find('='), word.size()) : next + 1;
    const std::string name = '-' + word.substr(next, end - next);
    const bool has_equals = word[end] == '=';
    if (has_equals || (takes_value(engine, name) && end < word.size()))
      return options.push_back({name, word.substr(end + (has_equals ? 1 : 0))});
    options.push_back({name, takes_value(engine, name) && at < words.size() ? words[at++] : "true"});
    next = end;
  }
}

std::string csv_field(const std::string& text) {
  if (text.find_first_of(",\"\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

// Every version knows the short form, which has no way to quote.
Words mount_words(Engine engine, const Mount& mount) {
  if (mount.source.find_first_of(":,\\") == std::string::npos) {
    return {engine == Engine::kApptainer ? "--bind" : "--volume",
            mount.source + ':' + mount.target + (mount.writable ? "" : ":ro")};
  }
  return {"--mount", fmt::format("type=bind,{},destination={}{}", csv_field("source=" + mount.source), mount.target,
                                 mount.writable ? "" : ",readonly")};
}

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

void read_verb(const Words& words, size_t& at, RunCommand& command) {
  const bool is_apptainer = command.engine == Engine::kApptainer;
  if (!is_apptainer && at < words.size() && words[at] == "container") command.verb.push_back(words[at++]);
  const std::string verb = at < words.size() ? words[at++] : "";
  command.verb.push_back(verb);
  if (verb == "run" || (is_apptainer && verb == "exec")) return;
  throw Error(
      "the engine's command must be {}, not '{}'. For a container that something else starts, set WARPGLASS_RECORD in "
      "it, or put `warpglass record` in front of its program: see docs/containers.md",
      is_apptainer ? "exec or run" : "run", verb);
}

}  // namespace

RunCommand RunCommand::parse(const Words& words) {
  size_t at =
      std::ranges::find_if(words, [](const auto& word) { return engine_named(word).has_value(); }) - words.begin();
  if (at == words.size()) {
    throw Error(
        "the command has no docker, podman, apptainer or singularity in it; write `warpglass container -- docker run "
        "--gpus all IMAGE`");
  }
  RunCommand command{*engine_named(words[at++])};
  for (std::vector<Option> unused; at < words.size() && is_option(words[at]);) {
    const bool names_file = command.engine == Engine::kApptainer && words[at] == "-c";  // only before the verb
    read_option(names_file ? Engine::kDocker : command.engine, words, at, unused);
  }
  command.engine_words.assign(words.begin(), words.begin() + at);
  read_verb(words, at, command);
  while (at < words.size() && is_option(words[at])) {
    const size_t first = at;
    read_option(command.engine, words, at, command.options);
    if (command.options.back().name != "--entrypoint") append(command.option_words, {&words[first], words.data() + at});
  }
  if (at < words.size() && words[at] == "--") ++at;
  if (at == words.size()) {
    throw Error("the command names no image. If it has a flag that Warpglass does not know, write that as --flag=true");
  }
  command.image = words[at];
  command.arguments.assign(words.begin() + at + 1, words.end());
  return command;
}

std::optional<std::string> RunCommand::value(std::string_view name, std::string_view short_name) const {
  const auto last = std::find_if(options.rbegin(), options.rend(), [&](const Option& option) {
    return option.name == name || option.name == short_name;
  });
  return last == options.rend() ? std::nullopt : std::optional(last->value);
}

bool RunCommand::has(std::string_view flag, std::string_view short_name) const {
  return is_in(" true True TRUE t T 1 ", value(flag, short_name).value_or("false"));
}

Words RunCommand::inspect_command() const {
  Words words = engine_words;
  append(words, {"image", "inspect", "--format", "{{json .Config}}", image});
  return words;
}

Words RunCommand::pull_command() const {
  Words words = engine_words;
  words.emplace_back("pull");
  for (const auto& [name, given] : options) {
    if (is_in(
            " --arch --authfile --cert-dir --creds --decryption-key --disable-content-trust --os --platform --quiet -q "
            "--tls-verify --variant ",
            name)) {
      words.push_back(fmt::format("{}={}", name, given));
    }
  }
  words.push_back(image);
  return words;
}

Words RunCommand::running(const Words& program, const Additions& additions) const {
  const bool is_apptainer = engine == Engine::kApptainer;
  Words words = engine_words;
  append(words, is_apptainer ? Words{"exec"} : verb);
  append(words, option_words);
  for (const Mount& mount : additions.mounts) append(words, mount_words(engine, mount));
  for (const std::string& variable : additions.variables) append(words, {"--env", variable});
  // Apptainer's program has the user's own privileges, and an ordinary user can add none.
  if (additions.counters && !is_apptainer) append(words, {"--cap-add", "SYS_ADMIN"});
  append(words, is_apptainer ? Words{image, program.front()} : Words{"--entrypoint", program.front(), image});
  words.insert(words.end(), program.begin() + 1, program.end());
  return words;
}

}  // namespace warpglass::record
