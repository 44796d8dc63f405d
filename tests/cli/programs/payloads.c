// NVTX's structured payloads.
#include <math.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <stddef.h>

#include "scenario.h"

#define TYPE(name) NVTX_PAYLOAD_ENTRY_TYPE_##name
#define FLAG(name) NVTX_PAYLOAD_ENTRY_FLAG_##name
#define DATA(schema, value) (&(nvtxPayloadData_t){schema, sizeof(value), &(value)})

typedef nvtxPayloadSchemaEntry_t Entry;

static nvtxDomainHandle_t domain;

// The entries end with an empty one.
static nvtxPayloadSchemaAttr_t attributes_of(const Entry* entries) {
  return (nvtxPayloadSchemaAttr_t){
      .fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES,
      .type = NVTX_PAYLOAD_SCHEMA_TYPE_STATIC,
      .entries = entries};
}

static uint64_t schema_of(const Entry* entries) {
  const nvtxPayloadSchemaAttr_t attributes = attributes_of(entries);
  return nvtxPayloadSchemaRegister(domain, &attributes);
}

static void calls(void) {
  REQUIRE(nvtxDomainIsEnabled(domain));
  const uint64_t step = schema_of((Entry[]){{FLAG(EVENT_MESSAGE), TYPE(CSTRING), "name", NULL, 8},
                                            {0, TYPE(INT32), "step"},
                                            {0, TYPE(COLOR_ARGB)},
                                            {0, TYPE(CATEGORY)},
                                            {0}});
  const uint64_t result = schema_of((Entry[]){{0, TYPE(DOUBLE), "loss"}, {0}});
  const struct {
    char name[8];
    int32_t step;
    uint32_t color, category;
  } steps[] = {{"pushed", 1, 5, 6}, {"started", 2, 5, 6}, {"mark", 3, 5, 6}};
  const double loss = 0.25;

  REQUIRE(nvtxRangePushPayload(domain, DATA(step, steps[0]), 1) == 0);
  const nvtxRangeId_t id = nvtxRangeStartPayload(domain, DATA(step, steps[1]), 1);
  nvtxMarkPayload(domain, DATA(step, steps[2]), 1);
  nvtxRangeEndPayload(domain, id, NULL, 0);
  REQUIRE(nvtxRangePopPayload(domain, DATA(result, loss), 1) == 0);

  nvtxEventAttributes_t event = named("attributes");
  nvtxRangeEndPayload(domain, nvtxDomainRangeStartEx(domain, &event), DATA(result, loss), 1);
  event.payloadType = NVTX_PAYLOAD_TYPE_EXT;
  event.payload.ullValue = (uintptr_t)DATA(result, loss);
  event.reserved0 = 1;  // the number of payloads
  nvtxDomainRangePushEx(domain, &event);
  nvtxDomainRangePop(domain);
}

static uint64_t register_operations(void) {
  const nvtxPayloadEnum_t names[] = {{"sum", 0}, {"none", (uint64_t)-1}};
  const nvtxPayloadEnumAttr_t attributes = {.fieldMask = NVTX_PAYLOAD_ENUM_ATTR_FIELD_ENTRIES |
                                                         NVTX_PAYLOAD_ENUM_ATTR_FIELD_NUM_ENTRIES |
                                                         NVTX_PAYLOAD_ENUM_ATTR_FIELD_SIZE,
                                            .entries = names,
                                            .numEntries = COUNT_OF(names),
                                            .sizeOfEnum = sizeof(int)};
  return nvtxPayloadEnumRegister(domain, &attributes);
}

static void types(void) {
  const uint64_t point = schema_of((Entry[]){{0, TYPE(FLOAT), "x"}, {0, TYPE(UINT8), "y"}, {0}});
  const uint64_t schema = schema_of((Entry[]){{0, TYPE(INT8), "small"},
                                              {0, TYPE(UINT64), "large"},
                                              {FLAG(ARRAY_FIXED_SIZE), TYPE(SHORT), "shape", NULL, 3},
                                              {0, TYPE(DOUBLE), "nan"},
                                              {0, TYPE(CSTRING), "full", NULL, 2},
                                              {FLAG(HIDE), TYPE(INT), "hidden"},
                                              {0, TYPE(CSTRING), "a \"pointer\""},
                                              {0, TYPE(NVTX_REGISTERED_STRING_HANDLE), "registered"},
                                              {0, TYPE(CSTRING_UTF32), "wide", NULL, 2},
                                              {FLAG(ARRAY_FIXED_SIZE), point, "points", NULL, 2},
                                              {FLAG(ARRAY_FIXED_SIZE), register_operations(), "operations", NULL, 3},
                                              {0}});
  const struct {
    int8_t small;
    uint64_t large;
    short shape[3];
    double nan;
    char full[2];
    int hidden;
    const char* pointer;
    nvtxStringHandle_t registered;
    wchar_t wide[2];
    struct {
      float x;
      uint8_t y;
    } points[2];
    int operations[3];
  } value = {-3,          UINT64_MAX,
             {1, -2, 3},  NAN,
             {'a', 'b'},  9,
             "x\n\"\\",   nvtxDomainRegisterStringA(domain, "text"),
             {0xe9, 'z'}, {{0.1F, 1}, {2, 255}},
             {0, -1, 7}};
  nvtxMarkPayload(domain, DATA(schema, value), 1);
}

static void layouts(void) {
  const struct __attribute__((packed)) {
    char a;
    int32_t b;
    int32_t skipped;
    int32_t c;
  } value = {1, 2, 3, 4};
  const Entry entries[] = {{0, TYPE(CHAR), "a"}, {0, TYPE(INT32), "b"}, {0, TYPE(INT32), "c", NULL, 0, 9}};
  nvtxPayloadSchemaAttr_t attributes = attributes_of(entries);
  attributes.fieldMask |= NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ALIGNMENT |
                          NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID;
  attributes.numEntries = COUNT_OF(entries);
  attributes.packAlign = 1;
  attributes.schemaId = NVTX_PAYLOAD_SCHEMA_ID_STATIC_START + 5;
  REQUIRE(nvtxPayloadSchemaRegister(domain, &attributes) == attributes.schemaId);
  const int32_t pair[] = {7, 8};
  const nvtxPayloadData_t several[] = {
      {attributes.schemaId, SIZE_MAX, &value}, {TYPE(CSTRING), SIZE_MAX, "text"}, *DATA(TYPE(INT32), pair)};
  nvtxMarkPayload(domain, several, COUNT_OF(several));
}

static void rarities(void) {
  const struct {
    uint64_t scope;
    uint16_t text[4];
    int32_t last;
  } value = {5, {'a', 0xd83d, 0xde00, 0xd800}, 7};
  nvtxPayloadSchemaAttr_t attributes = attributes_of((Entry[]){
      {0, TYPE(SCOPE_ID), "scope"}, {0, TYPE(CSTRING_UTF16), "text", NULL, 4}, {0, TYPE(INT32), "last"}, {0}});
  attributes.type = NVTX_PAYLOAD_SCHEMA_TYPE_DYNAMIC;
  attributes.fieldMask |= NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_STATIC_SIZE;
  attributes.payloadStaticSize = SIZE_MAX;  // ignored in a dynamic schema
  nvtxMarkPayload(domain, DATA(nvtxPayloadSchemaRegister(domain, &attributes), value), 1);
}

static void unsupported(void) {
  static const int32_t kValues[100000] = {1, 2, 3, 4};
  const uint64_t variable = schema_of((Entry[]){{0, TYPE(INT32), "length"},
                                                {FLAG(ARRAY_LENGTH_INDEX), TYPE(INT32), "values"},
                                                {0, TYPE(INT32), "somewhere"},
                                                {0, TYPE(INT32), "placed", NULL, 0, 12},
                                                {0}});
  const uint64_t huge =
      schema_of((Entry[]){{FLAG(ARRAY_FIXED_SIZE), TYPE(INT32), "values", NULL, 99999}, {0, TYPE(INT32), "last"}, {0}});
  nvtxMarkPayload(domain, DATA(variable, kValues), 1);
  nvtxMarkPayload(domain, &(nvtxPayloadData_t){variable, 15, kValues}, 1);
  nvtxMarkPayload(domain, DATA(huge, kValues), 1);
  nvtxMarkPayload(domain, DATA(huge + 100, kValues), 1);
  nvtxMarkPayload(domain, DATA(NVTX_TYPE_PAYLOAD_SCHEMA_RAW, kValues), 1);
  nvtxMarkPayload(domain, &(nvtxPayloadData_t){variable, 4, NULL}, 1);
  nvtxMarkPayload(domain, NULL, 1);
  REQUIRE(nvtxPayloadSchemaRegister(domain, NULL) == 0);
}

int main(int argc, char** argv) {
  domain = nvtxDomainCreateA("library");
  const Scenario scenarios[] = {SCENARIO(calls), SCENARIO(types), SCENARIO(layouts), SCENARIO(rarities),
                                SCENARIO(unsupported)};
  return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
