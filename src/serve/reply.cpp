#include "serve/reply.h"

#include "serve/json.h"

namespace warpglass::serve {

Reply reply_with(std::string_view answer) {
  return {Json().begin_object().key("answer").raw(answer).end_object().take()};
}

Reply reply_to(std::string_view route, const Request& request) try {
  return reply_with(find_route(route).answer(request));
} catch (const std::exception& error) {
  return {Json().begin_object().field("error", std::string_view(error.what())).end_object().take(), true};
}

std::string question_json(std::string_view route, const Parameters& parameters) {
  Json json;
  json.begin_array().value(route).begin_object();
  for (const auto& [name, value] : parameters) json.field(name, value);
  return json.end_object().end_array().take();
}

}  // namespace warpglass::serve
