// What pages are built from.
import './widgets.css';

export { Card, Empty, Loaded, Notes, Notice, Prose, Segmented, Tiles } from './blocks';
export { DataTable } from './data-table';
export { hideTip, showTip, tip } from './tip';
export { useSize } from './size';
export { LongList } from './long-list';
export { Plot } from './plot';
export { Warnings } from './warnings';
