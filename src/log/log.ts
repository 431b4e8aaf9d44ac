import { appendFileSync, closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, UsageError } from '../errors.ts';
import { LOG_LEVELS, type Logger, type LogLevel, loggerFor } from './logger.ts';
import { printable } from './printable.ts';
import type { Mask } from './secrets.ts';

const ERASE_LINE = '\r\u001b[K';

export interface LogOptions {
  readonly level: LogLevel;
  readonly format: 'text' | 'json';
  readonly file: string | undefined;
  readonly mask: Mask;
}

/** Writes to standard error and to the log file, under a live status line when there is a terminal. */
export class Log {
  readonly logger: Logger = loggerFor((level, message) => this.write(level, message));
  readonly isLive: boolean;
  readonly #options: LogOptions;
  #file: number | undefined;
  #status = '';

  constructor(options: LogOptions) {
    this.#options = options;
    this.isLive = process.stderr.isTTY === true && options.format === 'text' && process.env.TERM !== 'dumb';
    this.#file = options.file === undefined ? undefined : openLogFile(options.file);
  }

  /** `data` adds fields to a JSON line. */
  write(level: LogLevel, message: string, data?: object): void {
    if (LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(this.#options.level)) this.announce(level, message, data);
  }

  /** Writes whatever the level, for what a user must always see. */
  announce(level: LogLevel, message: string, data?: object): void {
    const line = `${this.#format(level, printable(this.#options.mask(String(message))), data)}\n`;
    process.stderr.write(this.#status === '' ? line : ERASE_LINE + line + this.#status);
    if (this.#file !== undefined) this.#append(this.#file, line);
  }

  /** Replaces the live line. The empty text removes it. */
  showStatus(status: string): void {
    this.#status = status.slice(0, (process.stderr.columns || 80) - 1);
    process.stderr.write(ERASE_LINE + this.#status);
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }

  #format(level: LogLevel, message: string, data: object | undefined): string {
    const time = new Date().toISOString();
    if (this.#options.format === 'json') return JSON.stringify({ time, level, message, ...data });
    // Further lines are indented, so that scraped text cannot pose as a log line.
    return `${time} ${level} ${message.replaceAll('\n', '\n  ')}`;
  }

  #append(file: number, line: string): void {
    try {
      appendFileSync(file, line);
    } catch (error) {
      this.close();
      this.write('ERROR', `LOG_FILE can no longer be written: ${messageOf(error)}`);
    }
  }
}

function openLogFile(path: string): number {
  try {
    mkdirSync(dirname(path), { recursive: true });
    return openSync(path, 'a');
  } catch (error) {
    throw new UsageError(`LOG_FILE cannot be written: ${messageOf(error)}`);
  }
}

/** The log that a job's settings ask for. */
export function logFor({ settings, mask }: { settings: LogSettings; mask: Mask }): Log {
  return new Log({ level: settings.LOG_LEVEL, format: settings.LOG_FORMAT, file: settings.LOG_FILE, mask });
}

export interface LogSettings {
  readonly LOG_LEVEL: LogLevel;
  readonly LOG_FORMAT: LogOptions['format'];
  readonly LOG_FILE: string | undefined;
}
