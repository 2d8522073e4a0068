// What the dashboard reads of the daemon's JSON.

export interface Session {
  id: string;
  status: string;
  url: string;
  tab_count: number;
  created_at: string;
  last_used_at: string;
  control: string;
  handoff_message: string;
  toasts?: boolean;
  tracing: boolean;
  prompt?: Prompt;
  last_failure: string;
}

export interface Prompt {
  id: number;
  type: string;
  text: string;
  value: string;
  multiple: boolean;
  options: { label: string; group: string; disabled: boolean }[];
}

export interface Ending {
  ended_at: string;
  expired: boolean;
  last_failure: string;
  events: SessionEvent[];
}

export interface PageOverview {
  tabs: Tab[];
  failure: string;
  held_requests: HeldRequest[];
  downloads: Download[];
}

export interface HeldRequest {
  id: number;
  method: string;
  url: string;
}

export interface Download {
  id: string;
  name: string;
  state: string;
}

export interface Tab {
  tab_id: number;
  url: string;
  title: string;
  active: boolean;
}

export interface Checkpoint {
  name: string;
  url: string;
  title: string;
  saved_at: string;
}

export interface Pool {
  version: string;
  nodes: number;
  max_sessions: number;
  places_used: number;
  ready: number;
  busy: number;
  suspended: number;
  warm: number;
  browsers: number;
  problem: string;
}

export interface Frame {
  image: string;
  viewport_width: number;
  viewport_height: number;
}

export interface Receipt {
  summary: string;
  element?: { role: string; tag: string; name: string };
  matched: number;
  url: string;
  title: string;
  navigation?: { http_status: number };
  dom_changes: number;
  console_errors: string[];
  failed_requests: { method: string; url: string; http_status: number; failure: string }[];
  notes: string[];
}

export interface SessionEvent {
  sequence: number;
  time: string;
  type: string;
  tab_id: number;
  text: string;
  action_name: string;
  started_sequence: number;
  parent_sequence: number;
  duration_ms: number;
  failure_reason: string;
  url: string;
  correlation_id: string;
  receipt?: Receipt;
}

export interface PersonInput {
  type: string;
  x?: number;
  y?: number;
  button?: string;
  click_count?: number;
  modifiers?: string[];
  delta_x?: number;
  delta_y?: number;
  key?: string;
  code?: string;
  text?: string;
}
