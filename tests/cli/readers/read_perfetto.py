"""Decodes a trace with protobuf and the given schema, and prints its slices, flows and counters.

It pairs events as Perfetto's trace processor does: sorted by time, an end closes the innermost slice of its track.
"""

import json
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from google.protobuf import descriptor_pb2, message_factory


def decode(schema, path):
    protoc = shutil.which("protoc", path=Path(sys.executable).parent) or "protoc"
    subprocess.run([protoc, f"-I{schema.parent}", "-oschema.pb", schema.name], check=True)
    files = descriptor_pb2.FileDescriptorSet.FromString(Path("schema.pb").read_bytes()).file
    trace = message_factory.GetMessages(files)["perfetto.protos.Trace"].FromString(path.read_bytes())
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == path.stat().st_size, "some fields are not in the schema"
    return trace.packet


def describe(event, texts):
    args = {}
    for annotation in event.debug_annotations:
        kind = annotation.WhichOneof("value")
        value = getattr(annotation, kind)
        is_text = kind == "string_value_iid"
        args[texts["debug_annotation_names", annotation.name_iid]] = (
            texts["debug_annotation_string_values", value] if is_text else value
        )
    category = texts["event_categories", event.category_iids[0]]
    return {"name": texts["event_names", event.name_iid], "category": category, "args": args}


def read(packets):
    assert packets[0].sequence_flags & 1, "the sequence must start with cleared state"
    tracks, texts, events = {}, {}, []
    for packet in packets:
        assert packet.trusted_packet_sequence_id
        for field, entries in packet.interned_data.ListFields():
            texts.update({(field.name, e.iid): e.name if hasattr(e, "name") else e.str.decode() for e in entries})
        if packet.HasField("track_descriptor"):
            track = packet.track_descriptor
            assert track.uuid not in tracks
            pid = (
                track.process.pid or track.thread.pid or (tracks[track.parent_uuid]["pid"] if track.parent_uuid else 0)
            )
            tracks[track.uuid] = {"pid": pid, "track": track.name or track.thread.tid, "unit": track.counter.unit_name}
        if packet.HasField("track_event"):
            event = packet.track_event
            events.append(
                (packet.timestamp, event, tracks[event.track_uuid], event.name_iid and describe(event, texts))
            )

    slices, flows, counters, stacks, started = [], [], [], defaultdict(list), {}
    for time, event, track, described in sorted(events, key=lambda entry: entry[0]):
        stack = stacks[event.track_uuid]
        if event.type == event.TYPE_COUNTER:
            counters.append({**track, "time": time, "value": event.double_counter_value})
        elif event.type == event.TYPE_SLICE_END:
            stack.pop()["end"] = time
        else:
            slices.append({**track, **described, "start": time, "end": time, "depth": len(stack)})
            if event.type == event.TYPE_SLICE_BEGIN:
                stack.append(slices[-1])
            started.update(dict.fromkeys(event.flow_ids, slices[-1]))
            flows += [(started.pop(flow), slices[-1]) for flow in event.terminating_flow_ids if flow in started]
    assert not any(stacks.values()), "some slices never end"
    return {"slices": slices, "flows": flows, "counters": counters}


print(json.dumps(read(decode(Path(sys.argv[1]), Path(sys.argv[2])))))
