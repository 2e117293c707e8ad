import { PentestError } from "../provider/common/error";

/** One option of a report is wrong. The command shows `detail` under the option's flag. */
export class OptionError extends PentestError {
  readonly option: string;
  readonly detail: string;

  constructor(option: string, detail: string) {
    super(`${option}: ${detail}`);
    this.option = option;
    this.detail = detail;
  }
}
