SET foreign_key_checks = 0;
CREATE TABLE `beat` (
  `id` int(11) NOT NULL,
  `n` int(11) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `beat` VALUES
(1,8);
CREATE TABLE `people` (
  `id` int(11) NOT NULL,
  `name` varchar(40) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL,
  `age` bigint(20) DEFAULT NULL,
  `note` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL,
  `active` tinyint(1) NOT NULL DEFAULT 1,
  PRIMARY KEY (`id`),
  UNIQUE KEY `people_name` (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `people` VALUES
(1,'p1',20,'',1),
(2,'p2',2,'n',1),
(3,'wwwwwwwwwwwwwwwwwwwwwwwwwwwwww',5000000000,'',1),
(4,'p4',4,'',1),
(5,'p5',55,'',1),
(6,'p6',6,'',1),
(7,'p7',7,'',1),
(8,'p8',8,'',1),
(9,'p9',9,'',1),
(10,'p10',10,'',1),
(11,'p11',1,'',0),
(12,'p12',1,'',1);
CREATE TABLE `pets` (
  `id` int(11) NOT NULL,
  `owner` int(11) DEFAULT NULL,
  `name` text DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `pets` VALUES
(1,1,'Rex');
CREATE TABLE `tailrace_cursor` (
  `id` int(11) NOT NULL,
  `format_version` int(11) NOT NULL,
  `generation` bigint(20) NOT NULL,
  `promoted` tinyint(1) NOT NULL,
  `link_id` text NOT NULL,
  `position` longtext NOT NULL,
  `state` longtext NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `tailrace_cursor` VALUES
(1,1,16,0,'4c1a20dd3b8ba590','0/1960370','{\"origin\":\"2026-12-25T11:28:46.176394251Z\",\"source_engine\":\"postgres\",\"system\":\"7723202132489028698\",\"signed\":false,\"verified\":false,\"link_id\":\"4c1a20dd3b8ba590\",\"link_key\":\"manifests/incr-1798198147756-4c1a20dd.json\",\"link_created_ns\":1798198147756390094,\"link_is_full\":false,\"link_unfinished\":false,\"link_chunks\":1,\"bookmark_chunk\":1,\"bookmark_record\":0,\"bookmark_digest\":\"f0a2b2d02e2aabc9a966f4196cc3b7aa1c49d75a97b4c3a5cb90472f30268228\",\"schema_created_ns\":1798198147756390094,\"schema_digest\":\"840a9e266a94082ca6189e40ca0b304f689835fe0e99681d4948a61cdd77047b\",\"tightening\":false,\"end_engine\":\"postgres\",\"end_token\":\"{\\\"slot\\\":\\\"sluice_slot\\\",\\\"lsn\\\":\\\"0/1960370\\\",\\\"systemid\\\":\\\"7723202132489028698\\\",\\\"timeline\\\":1}\",\"commit_engine\":\"postgres\",\"commit_token\":\"{\\\"slot\\\":\\\"sluice_slot\\\",\\\"lsn\\\":\\\"0/1960370\\\",\\\"systemid\\\":\\\"7723202132489028698\\\",\\\"timeline\\\":1}\",\"floor_engine\":\"postgres\",\"floor_token\":\"{\\\"slot\\\":\\\"sluice_slot\\\",\\\"lsn\\\":\\\"0/1960370\\\",\\\"systemid\\\":\\\"7723202132489028698\\\",\\\"timeline\\\":1}\",\"floor_inclusive\":true,\"next_link_unsure\":false,\"moved_ms\":1798279053043,\"apply_delay_ms\":0,\"diverged\":\"\",\"include\":[],\"exclude\":[],\"accepted_gaps\":[],\"hand_made\":[\"public.pets\"],\"altered\":[\"public.people\"],\"relaxed\":[],\"retired_columns\":[\"public.people.legacy\"],\"warnings\":[],\"sequences\":\"null\"}');
CREATE TABLE `tailrace_schema` (
  `id` int(11) NOT NULL,
  `definition` longtext NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `tailrace_schema` VALUES
(1,'{\"Tables\":[{\"Schema\":\"public\",\"Name\":\"beat\",\"Columns\":[{\"name\":\"id\",\"type\":{\"kind\":\"Integer\",\"width\":32},\"default\":{\"kind\":\"None\"}},{\"name\":\"n\",\"type\":{\"kind\":\"Integer\",\"width\":32},\"nullable\":true,\"default\":{\"kind\":\"None\"}}],\"PrimaryKey\":{\"Name\":\"beat_pkey\",\"Columns\":[{\"Column\":\"id\",\"Expression\":\"\",\"ExpressionDialect\":\"\",\"Desc\":false,\"NullsFirst\":null,\"Length\":0,\"OperatorClass\":\"\"}],\"Unique\":true,\"ConstraintBacked\":false,\"ConstraintNamed\":true,\"ConstraintDeferrable\":false,\"ConstraintInitiallyDeferred\":false,\"ConstraintNullsNotDistinct\":false,\"ConstraintWithoutOverlaps\":false,\"Kind\":1,\"Method\":\"\",\"IncludeColumns\":null,\"Predicate\":\"\",\"PredicateDialect\":\"\"},\"Indexes\":null,\"ForeignKeys\":null,\"CheckConstraints\":null,\"ExcludeConstraints\":null,\"RLSEnabled\":false,\"RLSForced\":false,\"Policies\":null,\"Comment\":\"\"},{\"Schema\":\"public\",\"Name\":\"people\",\"Columns\":[{\"name\":\"id\",\"type\":{\"kind\":\"Integer\",\"width\":32},\"default\":{\"kind\":\"None\"}},{\"name\":\"name\",\"type\":{\"kind\":\"Varchar\",\"length\":40},\"default\":{\"kind\":\"None\"}},{\"name\":\"age\",\"type\":{\"kind\":\"Integer\",\"width\":64},\"nullable\":true,\"default\":{\"kind\":\"None\"}},{\"name\":\"note\",\"type\":{\"kind\":\"Text\",\"text_size\":3},\"default\":{\"kind\":\"None\"}},{\"name\":\"active\",\"type\":{\"kind\":\"Boolean\"},\"default\":{\"kind\":\"Literal\",\"value\":\"true\"}}],\"PrimaryKey\":{\"Name\":\"people_pkey\",\"Columns\":[{\"Column\":\"id\",\"Expression\":\"\",\"ExpressionDialect\":\"\",\"Desc\":false,\"NullsFirst\":null,\"Length\":0,\"OperatorClass\":\"\"}],\"Unique\":true,\"ConstraintBacked\":false,\"ConstraintNamed\":true,\"ConstraintDeferrable\":false,\"ConstraintInitiallyDeferred\":false,\"ConstraintNullsNotDistinct\":false,\"ConstraintWithoutOverlaps\":false,\"Kind\":1,\"Method\":\"\",\"IncludeColumns\":null,\"Predicate\":\"\",\"PredicateDialect\":\"\"},\"Indexes\":[{\"Name\":\"people_name\",\"Columns\":[{\"Column\":\"name\",\"Expression\":\"\",\"ExpressionDialect\":\"\",\"Desc\":false,\"NullsFirst\":null,\"Length\":0,\"OperatorClass\":\"\"}],\"Unique\":true,\"ConstraintBacked\":false,\"ConstraintDeferrable\":false,\"ConstraintInitiallyDeferred\":false,\"ConstraintNullsNotDistinct\":false,\"ConstraintWithoutOverlaps\":false,\"Kind\":1,\"Method\":\"\",\"IncludeColumns\":null,\"Predicate\":\"\",\"PredicateDialect\":\"\"}],\"ForeignKeys\":null,\"CheckConstraints\":null,\"ExcludeConstraints\":null,\"RLSEnabled\":false,\"RLSForced\":false,\"Policies\":null,\"Comment\":\"\"}],\"Views\":null}');
