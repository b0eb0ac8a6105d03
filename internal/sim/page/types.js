// Types only. Durations from Go are in nanoseconds.

/**
 * @typedef {'SignedOut' | 'Challenge' | 'Work' | 'ProjectRedirect' | 'LoadFailure' | 'Decoys' | 'KeepDrafts'
 *   | 'ColdHomeFails' | 'RouterDeaf' | 'EffortRowsOnly' | 'ThinkPill'
 *   | 'TemporaryIgnored' | 'TemporaryIntro' | 'DeadSend' | 'MoveCharacters' | 'MarkNotEnough' | 'RejectInsertHTML'
 *   | 'RepeatPost' | 'RateLimitDialog' | 'RateLimitInPicker' | 'AccountWarning' | 'SessionExpired' | 'Announcement'
 *   | 'ConversationFull' | 'ChoiceTakenBack' | 'MountOnTouch' | 'StallUntilReload' | 'StandInQueuesEnter'
 *   | 'SendDecoy' | 'HiddenComposer' | 'HomeReopensChat' | 'ServiceWorker' | 'RejectPaste' | 'FirstPressPrepares'
 *   | 'PrepareOnPress' | 'ClearAtPress' | 'QueuePresses' | 'SteerTurn' | 'DialogOnTyping' | 'OlderModels'
 *   | 'AdvancedOpen' | 'DefaultRow' | 'OtherTrigger' | 'AddressResetsEffort' | 'ChatKeepsModel'} Switch
 * @typedef {'MountDelay' | 'ControlsDelay' | 'SwitchDelay' | 'RewriteDelay' | 'DraftDelay' | 'SendDelay'
 *   | 'ProvisionalFor' | 'PollEvery' | 'BusyDelay' | 'MutateSeed' | 'CollapseAt' | 'ChallengeFor' | 'HydrateDelay'
 *   | 'AddressDelay' | 'FreezeFor' | 'SendAfter' | 'DialogDelay'} Amount
 * @typedef {Record<'Conversation' | 'Project' | 'Model' | 'Effort' | 'Prefix', string>
 *   & Record<'DropFiles' | 'DropProject' | 'UnknownShape', boolean> & {CutAt: number}} Misdirect
 * @typedef {Record<Switch, boolean> & Record<Amount, number>
 *   & Record<'Draft' | 'Language' | 'Alert' | 'Addresses' | 'SendPath' | 'Dialog', string>
 *   & Record<'LockedTiers' | 'UsedUpTiers', string[] | null> & {Misdirect: Misdirect}
 *   & {Redesign: Design<PageTrait> | null, PickerRedesign: Design<PickerTrait> | null}} Faults
 * @typedef {'Container' | 'Names' | 'Wrappers' | 'Icons' | 'Order' | 'Editor' | 'EditorLabel' | 'Enter' | 'Buttons'
 *   | 'SendLabel' | 'LabelIn' | 'WhenEmpty' | 'DisabledBy' | 'SendPath' | 'Answers' | 'Voice' | 'Dictate' | 'Clear'
 *   | 'Improve' | 'SendLater' | 'Longer' | 'Upgrade' | 'Share' | 'Feedback' | 'Search' | 'SidebarFilter'
 *   | 'HiddenEditor'} PageTrait
 * @typedef {'Place' | 'Trigger' | 'Shows' | 'Label' | 'Popup' | 'OpensOn' | 'Menu' | 'Roles' | 'Rows' | 'Names'} PickerTrait
 *
 * @typedef {{Name: string, Model: string, Effort: string}} Tier
 * @typedef {{ID: string, Row: string, OldRow: string, Note: string, Tiers: Tier[]}} Family
 *
 * @typedef {{id: string, author: {role: string}, content: {content_type: string, parts?: any[], text?: string},
 *   status: string, recipient: string, channel: string | null, metadata: Record<string, any>}} Message
 *
 * @typedef {{hint?: string, address?: string, label: string, attributes: Record<string, string>}} Pill A tool, or an address's chip.
 * @typedef {{text?: string, literal?: boolean, link?: boolean, pill?: Pill}} Run A pill, or text in which \n is a hard break.
 * @typedef {Run[][]} Draft Paragraphs.
 *
 * @typedef {object} EditorOptions
 * @property {Record<string, string>} attributes
 * @property {Record<string, string>} placeholder Attributes of the empty paragraph.
 * @property {string} literalAttribute The attribute of the literal-paste mark, if there is one.
 * @property {boolean} [bare] Leaves out ProseMirror's classes.
 * @property {boolean} enterSends Otherwise Enter makes a new line.
 * @property {() => void} onChange
 * @property {() => void} onEnter
 * @property {(text: string) => Draft} onPaste Says what to insert.
 *
 * @typedef {{dom: HTMLElement, input?: HTMLElement, read(): Draft, write(draft: Draft): void, destroy(): void}} Editor
 *   Input takes the text, if dom does not.
 *
 * @typedef {'voice' | 'send' | 'stop'} SlotState
 * @typedef {Record<'submit' | 'stop' | 'clear', () => void> & {register(name: string, element: Element): void}} Actions
 *   What a composer's controls do, and how they become known to tests.
 *
 * @typedef {object} Exchange A question and its answer.
 * @property {string} id
 * @property {string} question
 * @property {Message[]} messages What came after the question.
 * @property {boolean} running
 * @property {string} [error]
 * @property {string} [notice]
 * @property {() => void} [retry]
 */

/**
 * @template {string} Trait
 * @typedef {Partial<Record<Trait, string> & {Seed: number}>} Design
 */
export {};
